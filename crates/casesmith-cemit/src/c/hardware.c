//@ hardware_expect
/* Stands in for the chip, on x86 Linux. No register's address is mapped, so each access faults. The handler then lends
 * it a page for that one instruction. Writes must come in the expected order, and the reads between two in any.
 */
enum hardware_kind { HARDWARE_READ, HARDWARE_WRITE, HARDWARE_ANY_WRITE, HARDWARE_INSTRUCTION };
static struct hardware_event {
    enum hardware_kind kind;
    const char *name;
    size_t address, size;
    unsigned long value, times;
} hardware_events[512], *hardware_end = hardware_events, *hardware_written;
static char hardware_news[256], *hardware_page;

/* Declared here, so that no header's names meet the chip's. */
struct hardware_action {
    void (*handler)(int, char **, unsigned long *);
    char blocked[128];
    int flags;
    void *restorer;
};
int hardware_sigaction(int, const struct hardware_action *, struct hardware_action *) __asm__("sigaction");
void *hardware_mmap(void *, size_t, int, int, int, long) __asm__("mmap");
int hardware_munmap(void *, size_t) __asm__("munmap");
static struct hardware_action hardware_earlier;
enum {
    HARDWARE_TRAP = 5, HARDWARE_SEGV = 11, HARDWARE_SIGINFO = 4, HARDWARE_PAGE = 4096, HARDWARE_STEP = 0x100,
    HARDWARE_NEW_PAGE = 0x100022, HARDWARE_FAULT_ADDRESS = sizeof(void *) == 8 ? 2 : 3,
    HARDWARE_FLAGS = sizeof(void *) == 8 ? 22 : 21, HARDWARE_ERROR = sizeof(void *) == 8 ? 24 : 18
};
#define HARDWARE_NOTE(...) (hardware_news[0] ? 0 : __builtin_snprintf(hardware_news, sizeof hardware_news, __VA_ARGS__))

/* The expected read of this address that is due, or else the first event that is. */
static struct hardware_event *hardware_due(size_t address)
{
    struct hardware_event *event, *first = NULL;
    for (event = hardware_events; event < hardware_end; event++) {
        if (event->times && event->kind == HARDWARE_READ && event->address == address)
            return event;
        first = first || !event->times ? first : event;
        if (event->times && event->kind != HARDWARE_READ)
            break;
    }
    return first;
}

static void hardware_stray(const char *verb, size_t address)
{
    static unsigned long strays;
    struct hardware_event *due = hardware_due(0);
    HARDWARE_NOTE("%s %#lx, where %s%s is due", verb, (unsigned long)address,
                  !due ? "nothing" : due->kind == HARDWARE_READ ? "a read of " : "", due ? due->name : "");
    /* Its bits come and go, which ends most loops. */
    __builtin_memset(hardware_page, strays++ % 2 ? 0xff : 0, HARDWARE_PAGE);
    if (strays > 10000) {
        printf("the code %s\n", hardware_news);
        fflush(stdout);
        abort();
    }
}

static void hardware_fault(int number, char **information, unsigned long *context)
{
    size_t address = (size_t)information[HARDWARE_FAULT_ADDRESS], page = address / HARDWARE_PAGE * HARDWARE_PAGE;
    int is_write = (context[HARDWARE_ERROR] & 2) != 0;
    struct hardware_event *due = hardware_due(address);
    int is_read_due = due && due->address == address && due->kind == HARDWARE_READ;
    if (address < 0x100000 || address >= 0xf0000000 ||
        hardware_mmap((void *)page, HARDWARE_PAGE, 3, HARDWARE_NEW_PAGE, -1, 0) != (void *)page) {
        hardware_sigaction(number, &hardware_earlier, NULL);
        return;
    }
    hardware_page = (char *)page;
    context[HARDWARE_FLAGS] |= HARDWARE_STEP;
#ifndef __OPTIMIZE__ /* An optimiser may read and write in one instruction. */
    is_read_due = is_read_due && !is_write;
#endif
    if (is_read_due) {
        copy_bytes((void *)address, &due->value, due->size);
        due->times--;
    }
    due = hardware_due(0);
    if (is_write && due && due->address == address && due->kind != HARDWARE_READ) {
        unsigned long unwritten = ~due->value;
        copy_bytes((void *)address, &unwritten, is_read_due ? 0 : due->size);
        hardware_written = due;
    } else if (is_write || !is_read_due) {
        hardware_stray(is_write ? "writes to" : "reads", address);
    }
}

static void hardware_stepped(int number, char **information, unsigned long *context)
{
    struct hardware_event *write = hardware_written;
    unsigned long value = 0;
    (void)number, (void)information;
    if (!hardware_page)
        abort();
    if (write) {
        copy_bytes(&value, (void *)write->address, write->size);
        if (write->kind == HARDWARE_WRITE && value != write->value)
            HARDWARE_NOTE("writes %#lx to %s, where %#lx is due", value, write->name, write->value);
        write->times--;
    }
    hardware_munmap(hardware_page, HARDWARE_PAGE);
    hardware_page = NULL;
    hardware_written = NULL;
    context[HARDWARE_FLAGS] &= ~(unsigned long)HARDWARE_STEP;
}

static void hardware_expect(enum hardware_kind kind, const char *name, const volatile void *address, size_t size,
                            unsigned long value, unsigned long times)
{
    if (hardware_end == hardware_events) {
        static struct hardware_action action;
        action.flags = HARDWARE_SIGINFO;
        action.handler = hardware_fault;
        hardware_sigaction(HARDWARE_SEGV, &action, &hardware_earlier);
        action.handler = hardware_stepped;
        hardware_sigaction(HARDWARE_TRAP, &action, NULL);
    } else if (hardware_end == hardware_events + sizeof hardware_events / sizeof *hardware_events) {
        abort();
    }
    hardware_end->kind = kind;
    hardware_end->name = name;
    hardware_end->address = (size_t)address;
    hardware_end->size = size;
    copy_bytes(&hardware_end->value, &value, size);
    hardware_end++->times = times;
    __sync_synchronize();
}
//@ hardware_mismatch
/* The first thing that the code has done otherwise than expected. It is empty if there is none. */
static const char *hardware_mismatch(void)
{
    struct hardware_event *due;
    __sync_synchronize();
    if ((due = hardware_due(0)) != NULL)
        HARDWARE_NOTE("ends, where %s%s is due", due->kind == HARDWARE_READ ? "a read of " : "", due->name);
    return hardware_news;
}
//@ EXPECT_READ
#define EXPECT_READ(place, value) hardware_expect(HARDWARE_READ, #place, &(place), sizeof(place), value, 1)
//@ EXPECT_READS
#define EXPECT_READS(place, value, times) hardware_expect(HARDWARE_READ, #place, &(place), sizeof(place), value, times)
//@ EXPECT_WRITE
#define EXPECT_WRITE(place, value) hardware_expect(HARDWARE_WRITE, #place, &(place), sizeof(place), value, 1)
//@ EXPECT_ANY_WRITE
#define EXPECT_ANY_WRITE(place) hardware_expect(HARDWARE_ANY_WRITE, #place, &(place), sizeof(place), 0, 1)
//@ EXPECT_INSTRUCTION
#define EXPECT_INSTRUCTION(text) (casesmith_listener = hardware_hear, hardware_expect(HARDWARE_INSTRUCTION, text, NULL, 0, 0, 1))
static void hardware_hear(const char *statement)
{
    struct hardware_event *due = hardware_due(0);
    if (due && due->kind == HARDWARE_INSTRUCTION && __builtin_strstr(statement, due->name))
        due->times--;
}
