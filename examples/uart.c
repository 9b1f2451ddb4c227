/* A serial port of a Cortex-M microcontroller. */
#include <stdint.h>

typedef struct {
    volatile uint32_t SR, DR;
} uart_t;

#define UART1 ((uart_t *)0x40011000u)
#define UART_SR_READY (1u << 7)

void uart_send(uart_t *uart, uint8_t byte)
{
    while (!(uart->SR & UART_SR_READY))
        __asm volatile("nop");
    uart->DR = byte;
}
