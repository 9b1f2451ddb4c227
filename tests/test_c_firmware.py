"""`c gen` tests a microcontroller's code here, with its types and registers and without its assembly."""

import json
import os
import subprocess

import pytest
from c_project import errors, results

CORTEX_M4 = ("--", "--target=thumbv7em-none-eabi", "-mcpu=cortex-m4")

TYPES = """
    #include <stdarg.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    struct padded { char tag; long long count; };
    struct node { struct node *next; const char *name; };
    enum mode { OFF, ON };
    unsigned long all_ones(void) { return ~0ul; }
    int as_char(void) { return (char)200; }
    int sizes(void) { return sizeof(struct padded) * 10000 + sizeof(long double) * 100 + sizeof(enum mode); }
    int processor(void) {
    #if defined __linux__
        return 'L';
    #elif defined __ARM_ARCH_7EM__
        return 'M';
    #elif __riscv_xlen == 32
        return 'R';
    #endif
    }
    static long long sum(int count, ...) {
        va_list list;
        va_start(list, count);
        long long total = va_arg(list, long long);
        total += *va_arg(list, char *);
        total += (long long)va_arg(list, double);
        va_end(list);
        return total + count;
    }
    long long words(void) {
        char text[24], *end;
        struct node last = {0, "tail"}, first = {&last, "head"}, copy;
        memcpy(&copy, &first, sizeof copy);
        struct node *second = (struct node *)(unsigned long)copy.next;
        snprintf(text, sizeof text, "%ld%s", -7l, second->name);
        long number = strtol(text, &end, 10);
        return sum(number, 1ll << 40, end, 2.0) + (strtol("9999999999", 0, 10) == 0x7fffffff);
    }
"""

CHIP = """
    #include <stdint.h>
    typedef struct { volatile uint32_t SR, DR, CR; } UART_TypeDef;
    #define PERIPHERALS 0x40000000u
    #define UART1 ((UART_TypeDef *)(PERIPHERALS + 0x11000))
    #define UART2 ((UART_TypeDef *)(PERIPHERALS + 0x4400))
    #define UART_SR_READY (1u << 7)
    #define UART_CR_ON (1u << 2)
    #define WORD(address) (*(volatile uint32_t *)(address))
    #define GPIO_A_BASE 0x58020000u
    #define GPIO_B_BASE 0x58020400u
    #define GPIOA GPIO_A_BASE
    #define GPIOB GPIO_B_BASE
    #define GPIO_OUT(port) WORD((port) + 0x14)
    #define TIMER0_BASE 0x40030000u
    #define TIMER_O_LOAD 0x28
    #define NVIC_ENABLE(n) WORD(0xe000e100u + 4 * (n))
"""

DRIVER = """
    #include "chip.h"
    __attribute__((section(".fast"), aligned(4))) static uint8_t received[4];
    void send(UART_TypeDef *uart, uint8_t byte) {
        while (!(uart->SR & UART_SR_READY))
            __asm volatile("nop");
        uart->DR = byte;
    }
    int wait_ready(void) {
        for (int tries = 0; tries < 1000; tries++)
            if (UART2->SR & UART_SR_READY)
                return 0;
        return -1;
    }
    void restart(void) {
        __asm__ __volatile__("cpsid i" ::: "memory");
        UART1->CR &= ~UART_CR_ON;
        UART1->DR = 0x55;
        NVIC_ENABLE(1) = 1u << 5;
    }
    int light(uint32_t port) {
        GPIO_OUT(port) = 0x20;
        return port == GPIOB;
    }
    void load(uint32_t timer) { WORD(timer + TIMER_O_LOAD) = 9; }
    void start_dma(void) { UART1->DR = (uint32_t)received; }
    __attribute__((interrupt("IRQ"))) void on_byte(void) { received[UART1->SR & 7] = UART1->DR; }
    uint8_t byte_at(unsigned index) { return UART1->SR & 1 ? received[index & 7] : 0; }
    uint32_t stack_pointer(void) {
        uint32_t value;
        __asm volatile("mov %0, sp" : "=l"(value) : : "r0");
        return value;
    }
"""


@pytest.fixture(autouse=True)
def builds_32_bits(need_compiler):
    need_compiler("cc", "-m32")


@pytest.mark.parametrize(
    ("command", "char", "sizes", "processor"),
    [
        ("arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb --specs=nano.specs -lnosys", 200, 160801, "M"),
        ("clang --target=riscv32 -march=rv32imac -ffreestanding", 200, 161604, "R"),
        ("cc -m32", -56, 121204, "L"),
    ],
)
def test_the_search_and_the_native_runs_agree_on_the_targets_types(project, command, char, sizes, processor):
    project.write("lib.c", TYPES)
    entry = {"directory": str(project.folder), "file": "lib.c", "command": f"{command} -c lib.c"}
    project.write("compile_commands.json", json.dumps([entry]))
    functions = project.functions()
    assert {name: results(function) for name, function in functions.items()} == {
        "all_ones": {2**32 - 1},
        "as_char": {char},
        "sizes": {sizes},
        "processor": {ord(processor)},
        "words": {2**40 + ord("t") + 2 - 7 + 1},
    }
    assert not [
        function["mispredictions"] for function in functions.values() if function.get("mispredictions")
    ]


def test_a_driver_gets_scripted_reads_and_ordered_writes(project, casesmith):
    project.write("chip.h", CHIP)
    source = project.write("lib.c", DRIVER)
    functions = project.functions("--out", "out", *CORTEX_M4, status=1)
    assert {name: errors(function) for name, function in functions.items() if errors(function)} == {
        "byte_at": {"out-of-bounds"}
    }
    assert "which the chip may never give" in json.dumps(functions["on_byte"]["doubtful_errors"])
    assert results(functions["wait_ready"]) == {0, -1}
    assert results(functions["light"]) == {0, 1}
    assert functions["send"]["complete"]
    assert not functions["stack_pointer"]["tests"]
    assert "the target's instruction `mov`" in json.dumps(functions["stack_pointer"])

    text = " ".join((project.folder / "out/test_lib.c").read_text().split())
    for lines in [
        "EXPECT_READ(UART1->SR, 0); EXPECT_READ(UART1->SR, UART_SR_READY); EXPECT_WRITE(UART1->DR,",
        "EXPECT_READS(UART2->SR, 0, 1000);",
        'EXPECT_INSTRUCTION("cpsid i"); EXPECT_READ(UART1->CR, 0xffffffff);'
        " EXPECT_WRITE(UART1->CR, 0xfffffffb); EXPECT_WRITE(UART1->DR, 0x55);"
        " EXPECT_WRITE(NVIC_ENABLE(1), 0x20);",
        "EXPECT_WRITE(GPIO_OUT(GPIOB), 0x20); CHECK_INT(light(GPIOB), 1);",
        "EXPECT_WRITE(WORD(TIMER0_BASE + TIMER_O_LOAD), 9); load(TIMER0_BASE);",
        "EXPECT_ANY_WRITE(UART1->DR);",
    ]:
        assert lines in text

    # Each edit is in another function, so one run shows that the tests notice all of them.
    edited = source.read_text()
    for old, new in [
        ("uart->SR & UART_SR_READY", "uart->CR & UART_SR_READY"),
        ("tries < 1000", "tries < 999"),
        ('"cpsid i"', '"nop"'),
        ("GPIO_OUT(port) = 0x20", "GPIO_OUT(port) = 0x40"),
        ("UART1->DR = (uint32_t)received;", "UART1->CR = 1; UART1->DR = (uint32_t)received;"),
    ]:
        edited = edited.replace(old, new)
    source.write_text(edited)
    checked = casesmith("c", "check", "out", "--format", "json", status=1).json
    failed = {test["function"] for test in checked["suites"][0]["tests"] if test["verdict"] != "passed"}
    assert failed == {"send", "wait_ready", "restart", "light", "start_dma"}
    assert [error["confirmation"] for error in checked["errors"]] == ["confirmed"]


def test_the_build_files_and_a_diff_keep_to_the_target(project, casesmith, need):
    project.write("chip.h", CHIP)
    low = '#include "chip.h"\nvoid put(long word) { __asm volatile("dsb"); UART1->DR = word; }\n'
    project.write("low.c", low)
    project.write("high.c", "void put(long word);\nvoid put_size(void) { put(sizeof(long)); }\n")
    project.report("--out", "out", *CORTEX_M4, files=("high.c", "low.c"))
    made = subprocess.run(
        [need("make"), "-f", "out/tests.mk"], cwd=project.folder, capture_output=True, text=True
    )
    assert made.returncode == 0, made.stdout + made.stderr
    assert "ok   test_put_size" in made.stdout

    project.write("new.c", low.replace("DR = word", "DR = word == 77 ? 0 : word"))
    [put] = casesmith("c", "diff", "low.c", "new.c", "--format", "json", *CORTEX_M4, status=1).json[
        "functions"
    ]
    assert put["verdict"] == "differs"
    assert "77" in put["text"]


def test_registers_need_no_target(project):
    project.write("chip.h", CHIP)
    project.write(
        "lib.c", '#include "chip.h"\nint get(void) { return UART1->SR & 1 ? UART1->DR & 1 : -1; }\n'
    )
    assert {-1} < results(project.functions("--out", "out")["get"])
    assert "EXPECT_READ(UART1->DR, " in (project.folder / "out/test_lib.c").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--", "--target=avr"], "another target, by `--target=avr`"),
        (["--", "--target=armeb-none-eabi"], "little-endian 32-bit Arm"),
        (["--", "-mcpu=cortex-z9"], "clang says"),
        (["--out", "out", "--framework", "gtest", *CORTEX_M4], "--framework unity"),
    ],
)
def test_what_cannot_be_tested_is_refused(project, arguments, message):
    project.write("lib.c", "int one(void) { return 1; }\n")
    assert message in project.refusal("lib.c", *arguments)


def test_a_struct_that_its_caller_wires_up_gets_fakes(project):
    project.write(
        "sensor.h",
        """
        struct sensor { int (*read)(int address); int id; };
        int sensor_init(struct sensor *sensor);
        int sensor_is_hot(struct sensor *sensor);
        """,
    )
    project.write(
        "lib.c",
        """
        #include "sensor.h"
        int sensor_init(struct sensor *sensor) {
            return sensor->read ? (sensor->id = sensor->read(0)) == 0x60 : -1;
        }
        int sensor_is_hot(struct sensor *sensor) { return sensor->read ? sensor->read(1) > 80 : -1; }
        """,
    )
    assert [results(function) for function in project.functions().values()] == [{0, 1}] * 2


def test_a_unity_suite_fits_a_ceedling_project(project, casesmith, missing):
    if "UNITY_DIR" not in os.environ:
        missing("UNITY_DIR does not name Unity's source")
    project.write("project.yml", ":project:\n  :build_root: build\n")
    project.write("src/chip.h", CHIP)
    project.write("src/low.c", '#include "chip.h"\nvoid put(long word) { UART1->DR = word; }\n')
    project.write("src/high.c", "void put(long word);\nvoid put_size(void) { put(sizeof(long)); }\n")
    options = ("-f", "put_size", "--framework", "unity", "--out", "test", *CORTEX_M4)
    project.report(*options, files=("src/high.c", "src/low.c"))
    text = (project.folder / "test/test_high.c").read_text()
    assert "\nvoid test_put_size" in text
    assert 'TEST_SOURCE_FILE("low.c")' in text
    mixin = (project.folder / "test/casesmith.yml").read_text()
    assert [line.count('"-m32"') for line in mixin.splitlines() if '"/test_high.c"' in line] == [1, 1]
    assert '"-idiraftertest/."' in mixin

    project.write("src/high.c", "void put(long word);\nvoid put_size(void) { put(5); }\n")
    checked = casesmith("c", "check", "test", "--format", "json", status=1).json
    assert [test["verdict"] for test in checked["suites"][0]["tests"]] == ["failed"]


def test_portable_code_is_fuzzed_for_the_target(project):
    """The solver's longest buffer has 383 bytes."""
    project.source("""
        int frame(long long key, const char *data, size_t size) {
            for (size_t i = 0; i < size; i++)
                if (data[i] != ' ' && (data[i] < 'a' || data[i] > 'z')) return -1;
            return size > 500 ? (key ? (int)sizeof size : 1) : 0;
        }
    """)
    found = project.functions("--out", "out", "--fuzz-targets", *CORTEX_M4)
    assert results(found["frame"]) == {-1, 0, 1, 4}
    # libFuzzer itself would take a 32-bit C++ library.
    entry = "LLVMFuzzerTestOneInput"
    project.write("engine.c", f'int {entry}(char *, unsigned); int main(void) {{ return {entry}("a", 1); }}')
    settings = ["CC=cc", "CFLAGS=-g", "LIB_FUZZING_ENGINE=engine.c"]
    subprocess.run(["env", *settings, "sh", "out/fuzz/build.sh"], cwd=project.folder, check=True)
    subprocess.run(["./fuzz_frame"], cwd=project.folder, check=True)
