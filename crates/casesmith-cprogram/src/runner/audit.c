/* Sees each system call that could reach outside the scratch folder, or tell of the user, the machine or the day.
   The first kind ends the run, which then can't become a test. The second is answered from `world`.
   This sorts runs; what confines them is the sandbox around the whole runner. */

#if defined __x86_64__
#define ARCHITECTURE AUDIT_ARCH_X86_64
#define OLDER(...) __VA_ARGS__
static const int REGISTERS[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8};
#define ARGUMENT(context, index) (context)->uc_mcontext.gregs[REGISTERS[index]]
#define RESULT(context) (context)->uc_mcontext.gregs[REG_RAX]
#elif defined __aarch64__
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#define OLDER(...)
#define ARGUMENT(context, index) (context)->uc_mcontext.regs[index]
#define RESULT(context) (context)->uc_mcontext.regs[0]
#else
#error "programs are tested only on x86-64 and AArch64"
#endif

/* These keep to the process and to the descriptors that it has. */
static const int HARMLESS[] = {
    SYS_read, SYS_write, SYS_close, SYS_lseek, SYS_brk, SYS_exit_group, SYS_rt_sigreturn, SYS_munmap, SYS_mprotect,
    SYS_readv, SYS_writev, SYS_pread64, SYS_pwrite64, SYS_madvise, SYS_exit, SYS_fcntl, SYS_dup, SYS_dup3, SYS_pipe2,
    SYS_fadvise64, SYS_futex, SYS_ppoll, SYS_pselect6, SYS_fsync, SYS_fdatasync, SYS_umask, SYS_fchdir, SYS_flock,
    SYS_ftruncate, SYS_sigaltstack, SYS_copy_file_range, SYS_sendfile, SYS_splice, SYS_sendto, SYS_recvfrom,
    SYS_recvmsg, SYS_shutdown, SYS_socketpair, SYS_gettid, SYS_sched_yield, SYS_msync, SYS_epoll_create1,
    SYS_epoll_ctl, SYS_epoll_pwait, OLDER(SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_epoll_wait)};

/* Which arguments are paths, as bits. */
static const struct { int number, paths, changes; } WITH_PATHS[] = {
    {SYS_newfstatat, 2, 0}, {SYS_openat, 2, 0}, {SYS_faccessat, 2, 0}, {439 /* faccessat2 */, 2, 0},
    {SYS_readlinkat, 2, 0}, {SYS_chdir, 1, 0}, {SYS_statfs, 1, 0}, {SYS_mkdirat, 2, 1}, {SYS_unlinkat, 2, 1},
    {SYS_symlinkat, 5, 1}, {SYS_linkat, 10, 1}, {SYS_renameat, 10, 1}, {SYS_renameat2, 10, 1}, {SYS_truncate, 1, 1},
    OLDER({SYS_open, 1, 0}, {SYS_stat, 1, 0}, {SYS_lstat, 1, 0}, {SYS_access, 1, 0}, {SYS_readlink, 1, 0},
          {SYS_creat, 1, 1}, {SYS_mkdir, 1, 1}, {SYS_rmdir, 1, 1}, {SYS_unlink, 1, 1}, {SYS_symlink, 3, 1},
          {SYS_link, 3, 1}, {SYS_rename, 3, 1})};

static int starts(const char *text, const char *start)
{
    while (*start && *start == *text)
        start++, text++;
    return !*start;
}

static int is(const char *text, const char *other) { return starts(text, other) && starts(other, text); }

static int has_part(const char *path, const char *part)
{
    const char *at;
    for (at = path; *at; at++)
        if ((at == path || at[-1] == '/') && starts(at, part) && (at[strlen(part)] == '/' || !at[strlen(part)]))
            return 1;
    return 0;
}

/* What the C library reads for the locale and the time zone. */
static int is_library_data(const char *path)
{
    return starts(path, "/usr/lib/locale/") || starts(path, "/usr/share/locale/") || starts(path, "/usr/share/zoneinfo/")
        || (starts(path, "/usr/lib") && has_part(path, "gconv"));
}

static uid_t user(void) { return world % 2 ? 0 : 1000 + world * 997; }

static long random_bytes(unsigned char *bytes, size_t size)
{
    static uint64_t drawn;
    size_t index;
    for (index = 0; index < size; index++)
        bytes[index] = (unsigned char)mixed(++drawn);
    return (long)size;
}

static long random_device(void)
{
    static unsigned char bytes[8192];
    long fd = CALL(SYS_memfd_create, "random", 0);
    CALL(SYS_pwrite64, fd, bytes, random_bytes(bytes, sizeof bytes), 0);
    return fd;
}

static void vary_status(struct stat *status)
{
    struct timespec time = {1700000000, 0};
    if (world)
        time.tv_sec += mixed(status->st_ino) % 900000000, time.tv_nsec = mixed(status->st_ino) % 999999999;
    status->st_atim = status->st_mtim = status->st_ctim = time;
    status->st_uid = status->st_gid = user();
    status->st_ino += world * 7919;
    status->st_dev += world;
    if (S_ISDIR(status->st_mode))
        status->st_size = 4096 >> world % 8, status->st_nlink = world % 2 ? 1 : status->st_nlink;
    if (S_ISREG(status->st_mode) || S_ISDIR(status->st_mode))
        status->st_blksize = 4096 << world % 3, status->st_blocks = (status->st_size + 4095) / 4096 * 8 >> world % 5;
}

static void vary_file_system(struct statfs *system)
{
    system->f_type = world % 2 ? 0x01021994 : 0xef53;
    system->f_blocks = system->f_files = 2000000 + world;
    system->f_bfree = system->f_bavail = system->f_ffree = 1000000 + mixed(0) % 999999;
    memset(&system->f_fsid, (int)world, sizeof system->f_fsid);
}

static uint64_t rank(const struct dirent64 *entry)
{
    uint64_t hash = 0;
    const char *at;
    for (at = entry->d_name; *at; at++)
        hash = mixed(hash + (unsigned char)*at);
    return hash;
}

/* Each file system lists a folder in an order of its own. */
static void vary_order(char *entries, long size)
{
    static uint64_t copy[4096];
    long done = 0, at;
    if (size > (long)sizeof copy)
        refuse(TOO_MUCH_OUTPUT);
    memcpy(copy, entries, size);
    while (done < size) {
        struct dirent64 *first = NULL, *entry;
        for (at = 0; at < size; at += entry->d_reclen) {
            entry = (struct dirent64 *)((char *)copy + at);
            if (entry->d_name[0] && (!first || rank(entry) < rank(first)))
                first = entry;
        }
        first->d_ino += world * 7919;
        memcpy(entries + done, first, first->d_reclen);
        done += first->d_reclen;
        first->d_name[0] = '\0';
    }
}

static long with_paths(long number, const long *a, int paths, int changes)
{
    int is_open = number == SYS_openat OLDER(|| number == SYS_open), index;
    const char *path = "";
    long answer;
    changes |= is_open && a[paths == 2 ? 2 : 1] & (O_ACCMODE | O_CREAT | O_TRUNC);
    for (index = 0; index < 4; index++) {
        if (!(paths >> index & 1) || !a[index])
            continue;
        path = (const char *)a[index];
        if (has_part(path, ".."))
            refuse(LEAVES_FOLDER);
        if (path[0] != '/' || ((is_open || !changes) && (is(path, "/dev/null") || is(path, "/dev/zero"))))
            continue;
        if (is_open && !changes && (is(path, "/dev/urandom") || is(path, "/dev/random")))
            return random_device();
        /* A sanitizer reads /proc for its report. The other build has run the same input. */
        if (changes || !(is_library_data(path) || IS_SANITIZED))
            refuse(LEAVES_FOLDER);
    }
    if (changes && ++shared->changes > MOST_CHANGES)
        refuse(TOO_MUCH_OUTPUT);
    answer = CALL(number, a[0], a[1], a[2], a[3], a[4]);
    if (answer == -EACCES || answer == -EPERM)
        refuse(NEEDS_PERMISSION);
    if (answer == -ENOENT && path[0] != '/')
        note('f', path, strlen(path), "", 0);
    if (answer == 0 && (number == SYS_mkdirat OLDER(|| number == SYS_mkdir))) {
        long folder = number == SYS_mkdirat ? a[0] : AT_FDCWD;
        struct stat status;
        /* Nobody but root could empty it. */
        if (CALL(SYS_newfstatat, folder, path, &status, 0) != 0 || (status.st_mode & 0700) != 0700)
            CALL(SYS_unlinkat, folder, path, AT_REMOVEDIR), refuse(NEEDS_PERMISSION);
    }
    if (answer == 0 && number == SYS_newfstatat)
        vary_status((struct stat *)a[2]);
    if (answer == 0 && (0 OLDER(|| number == SYS_stat || number == SYS_lstat)))
        vary_status((struct stat *)a[1]);
    if (answer == 0 && number == SYS_statfs)
        vary_file_system((struct statfs *)a[1]);
    return answer;
}

/* The mask that counts is the one that comes back after the handler. SIGSYS must stay out of it. */
static long change_mask(const long *a, uint64_t *mask)
{
    uint64_t before = *mask, asked = a[1] ? *(uint64_t *)a[1] : 0;
    if (a[1])
        *mask = a[0] == SIG_BLOCK ? before | asked : a[0] == SIG_UNBLOCK ? before & ~asked : asked;
    *mask &= ~(1ull << (SIGSYS - 1));
    if (a[2])
        *(uint64_t *)a[2] = before;
    return 0;
}

static long audited(long number, const long *a)
{
    size_t index;
    long answer;
    for (index = 0; index < COUNT(WITH_PATHS); index++)
        if (WITH_PATHS[index].number == number)
            return with_paths(number, a, WITH_PATHS[index].paths, WITH_PATHS[index].changes);
#define REAL (answer = CALL(number, a[0], a[1], a[2], a[3], a[4]))
    switch (number) {
    case SYS_fstat:
        if (REAL == 0)
            vary_status((struct stat *)a[1]);
        return answer;
    case SYS_fstatfs:
        if (REAL == 0)
            vary_file_system((struct statfs *)a[1]);
        return answer;
    case SYS_getdents64:
        if (REAL > 0)
            vary_order((char *)a[1], answer);
        return answer;
    case SYS_statx: /* The C library then makes do with fstatat. */
        return -ENOSYS;
    case SYS_getuid: case SYS_geteuid: case SYS_getgid: case SYS_getegid:
        return user();
    case SYS_getpid: case SYS_getppid:
        return 2 + (mixed(number) % 4000000 >> world % 16);
    case SYS_getrandom:
        return random_bytes((unsigned char *)a[0], a[1]);
    case SYS_getcwd:
        answer = snprintf((char *)a[0], a[1], "/tmp/%.*s%u/work", (int)world % 9, "a/b/c/d/", world) + 1;
        return answer > a[1] ? -ERANGE : answer;
    case SYS_uname:
        if (REAL == 0)
            for (index = 1; index < sizeof(struct utsname) / _UTSNAME_LENGTH; index++)
                snprintf((char *)a[0] + index * _UTSNAME_LENGTH, _UTSNAME_LENGTH, "%u.%u", 5 + world, world);
        return answer;
    case SYS_sysinfo:
        memset((void *)a[0], 0, sizeof(struct sysinfo));
        ((struct sysinfo *)a[0])->uptime = mixed(0) % 999999;
        ((struct sysinfo *)a[0])->totalram = ((struct sysinfo *)a[0])->freeram = (1ul + world) << 30;
        ((struct sysinfo *)a[0])->mem_unit = 1;
        return 0;
    case SYS_sched_getaffinity:
        *(uint64_t *)a[2] = (2ull << world % 8) - 1;
        return 8;
    case SYS_prlimit64:
        if (a[2] || IS_SANITIZED)
            break;
        ((struct rlimit *)a[3])->rlim_max = RLIM_INFINITY;
        ((struct rlimit *)a[3])->rlim_cur = (a[1] == RLIMIT_NOFILE ? 1024ull : a[1] == RLIMIT_STACK ? 8ull << 20 : 4ull << 30) << world % 4;
        return 0;
    case SYS_ioctl:
        if ((unsigned)a[1] == TCGETS || (unsigned)a[1] == TIOCGWINSZ || (unsigned)a[1] == FIONREAD || (unsigned)a[1] == TIOCGPGRP)
            return REAL;
        break;
    case SYS_tgkill:
        if (a[2] == SIGABRT)
            return CALL(SYS_tgkill, CALL(SYS_getpid, 0), CALL(SYS_gettid, 0), SIGABRT);
        break;
    case SYS_mmap: case SYS_mremap:
        refuse(TOO_MUCH_MEMORY);
    case SYS_clone: case 435 /* clone3 */: case SYS_execve: case SYS_execveat: OLDER(case SYS_fork: case SYS_vfork:)
        refuse(STARTS_PROCESS);
    }
    if (IS_SANITIZED && number != SYS_rt_sigaction)
        return REAL;
    shared->refused_call = (uint32_t)number;
    refuse(OTHER_CALL);
    return -ENOSYS;
}

static void on_call(int signal, siginfo_t *about, void *saved)
{
    ucontext_t *context = saved;
    long a[5], number = about->si_syscall;
    int index;
    for (index = 0; index < 5; index++)
        a[index] = (long)ARGUMENT(context, index);
    if (number == SYS_rt_sigprocmask)
        RESULT(context) = change_mask(a, (uint64_t *)&context->uc_sigmask);
    else
        RESULT(context) = is_child ? audited(number, a) : CALL(number, a[0], a[1], a[2], a[3], a[4]);
}

static struct sock_filter rules[256];
static unsigned short rule_count;

static void rule(int code, uint32_t value, int if_so, int if_not)
{
    rules[rule_count++] = (struct sock_filter){code, if_so, if_not, value};
}

#define LOAD(field, half) rule(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + 4 * (half), 0, 0)
#define SKIP(test, value, if_so, if_not) rule(BPF_JMP | test | BPF_K, value, if_so, if_not)
#define ALLOW rule(BPF_RET | BPF_K, SECCOMP_RET_ALLOW, 0, 0)
#define TRAP rule(BPF_RET | BPF_K, SECCOMP_RET_TRAP, 0, 0)

/* Whether a large block can be had depends on the machine. */
#define ALLOW_SMALL(number, size) \
    (SKIP(BPF_JEQ, number, 0, 6), LOAD(size, 1), SKIP(BPF_JEQ, 0, 0, 2), LOAD(size, 0), SKIP(BPF_JGT, 256 << 20, 0, 1), \
     IS_SANITIZED ? ALLOW : TRAP, ALLOW)

static int start_audit(void)
{
    struct sigaction action = {.sa_sigaction = on_call, .sa_flags = SA_SIGINFO | SA_NODEFER};
    struct sock_fprog filter;
    size_t index;
    LOAD(arch, 0), SKIP(BPF_JEQ, ARCHITECTURE, 1, 0), rule(BPF_RET | BPF_K, SECCOMP_RET_KILL, 0, 0);
    LOAD(nr, 0);
    for (index = 0; index < COUNT(HARMLESS); index++)
        SKIP(BPF_JEQ, HARMLESS[index], 0, 1), ALLOW;
    ALLOW_SMALL(SYS_mmap, args[1]);
    ALLOW_SMALL(SYS_mremap, args[2]);
    SKIP(BPF_JEQ, SYS_rt_sigaction, 0, 4), LOAD(args[0], 0), SKIP(BPF_JEQ, SIGSYS, 0, 1), TRAP, ALLOW;
    LOAD(args[5], 0), SKIP(BPF_JEQ, OURS, 0, 1), ALLOW, TRAP;
    filter.len = rule_count, filter.filter = rules;
    return sigaction(SIGSYS, &action, NULL) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}
