/* Signals that the process sends to itself. None comes from outside. */

enum { SIGABRT = 6, SIGKILL = 9, SIGSTOP = 19, SIGNALS = 65 };
enum { SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK };
enum { SA_SIGINFO = 4, SA_RESTART = 0x10000000, SA_NODEFER = 0x40000000, SA_RESETHAND = -0x7fffffff - 1 };

typedef void handler(int);
typedef struct { unsigned long long bits, unused[15]; } sigset_t;
struct sigaction { handler *handler; sigset_t mask; int flags; void *restorer; };

#define SIG_IGN ((handler *)1)
/* glibc keeps these two for its threads. */
#define RESERVED (3ULL << 31)
#define BIT(signal) (1ULL << ((signal) - 1))

static struct { handler *handler; unsigned long long mask; int flags; } actions[SIGNALS];
static unsigned long long blocked;

static int is_signal(int signal) { return signal > 0 && signal < SIGNALS; }
static int is_usable(int signal) { return is_signal(signal) && !(BIT(signal) & RESERVED); }

// libc: sigemptyset sigfillset (out)
int sigemptyset(sigset_t *set) { return set->bits = 0, __casesmith_forget(set->unused, sizeof set->unused), 0; }
int sigfillset(sigset_t *set) { return sigemptyset(set), set->bits = ~RESERVED, 0; }
// libc: sigaddset sigdelset sigismember (pointer number)
int sigaddset(sigset_t *set, int signal) { return is_usable(signal) ? (set->bits |= BIT(signal), 0) : FAIL(EINVAL); }
int sigdelset(sigset_t *set, int signal) { return is_usable(signal) ? (set->bits &= ~BIT(signal), 0) : FAIL(EINVAL); }
int sigismember(const sigset_t *set, int signal) { return is_signal(signal) ? !!(set->bits & BIT(signal)) : FAIL(EINVAL); }

// libc: pthread_sigmask sigprocmask (number pointer out)
int pthread_sigmask(int how, const sigset_t *set, sigset_t *earlier)
{
    unsigned long long before = blocked;
    if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return EINVAL;
    if (set)
        blocked = how == SIG_BLOCK ? blocked | set->bits : how == SIG_UNBLOCK ? blocked & ~set->bits : set->bits;
    blocked &= ~(RESERVED | BIT(SIGKILL) | BIT(SIGSTOP));
    if (earlier)
        earlier->bits = before;
    return 0;
}
int sigprocmask(int how, const sigset_t *set, sigset_t *earlier) { return pthread_sigmask(how, set, earlier) ? FAIL(EINVAL) : 0; }

// libc: sigaction (number pointer out)
int sigaction(int signal, const struct sigaction *action, struct sigaction *earlier)
{
    if (!is_usable(signal) || action && (signal == SIGKILL || signal == SIGSTOP))
        return FAIL(EINVAL);
    __typeof__(*actions) before = actions[signal];
    if (action)
        actions[signal] = (__typeof__(*actions)){action->handler, action->mask.bits, action->flags};
    if (earlier) {
        __casesmith_forget(earlier, sizeof *earlier);
        earlier->handler = before.handler;
        earlier->mask.bits = before.mask;
        earlier->flags = before.flags;
    }
    return 0;
}

static handler *set_handler(int signal, handler *next, int flags)
{
    struct sigaction action = {next, .flags = flags}, earlier;
    return sigaction(signal, &action, &earlier) ? (handler *)-1 : earlier.handler;
}

// libc: signal __sysv_signal (number callback)
handler *signal(int signal, handler *next) { return set_handler(signal, next, SA_RESTART); }
handler *__sysv_signal(int signal, handler *next) { return set_handler(signal, next, SA_RESETHAND | SA_NODEFER); }

// libc: raise (number)
int raise(int signal)
{
    if (!is_usable(signal))
        return signal ? FAIL(EINVAL) : 0;
    handler *handle = actions[signal].handler;
    int flags = actions[signal].flags;
    if (handle == SIG_IGN)
        return 0;
    if (!handle && signal == SIGABRT)
        abort();
    if (!handle || blocked & BIT(signal) || flags & SA_SIGINFO)
        __casesmith_cut("sends a signal that is blocked, or has no plain handler");
    unsigned long long before = blocked;
    blocked |= actions[signal].mask | (flags & SA_NODEFER ? 0 : BIT(signal));
    if (flags & SA_RESETHAND)
        actions[signal].handler = NULL;
    handle(signal);
    blocked = before;
    return 0;
}
