//@ C_LINKAGE
#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE
#endif
//@ FIXED_TIME
/* The program's clock stands at 2001-09-09 01:46:40 UTC, and it never has to wait. */
#define FIXED_TIME 1000000000
//@ __wrap_time
C_LINKAGE time_t __wrap_time(time_t *now) { return now ? *now = FIXED_TIME : FIXED_TIME; }
//@ __wrap_clock
C_LINKAGE clock_t __wrap_clock(void) { return 0; }
//@ __wrap_gettimeofday
C_LINKAGE int __wrap_gettimeofday(struct timeval *now, void *zone)
{
    struct timeval fixed = {FIXED_TIME, 0};
    if (now)
        *now = fixed;
    if (zone)
        memset(zone, 0, 2 * sizeof(int));
    return 0;
}
//@ __wrap_clock_gettime
C_LINKAGE int __wrap_clock_gettime(clockid_t which, struct timespec *now)
{
    now->tv_sec = which == CLOCK_REALTIME ? FIXED_TIME : 1;
    now->tv_nsec = 0;
    return 0;
}
//@ __wrap_timespec_get
C_LINKAGE int __wrap_timespec_get(struct timespec *now, int base)
{
    now->tv_sec = FIXED_TIME;
    now->tv_nsec = 0;
    return base;
}
//@ __wrap_sleep
C_LINKAGE unsigned __wrap_sleep(unsigned seconds) { return (void)seconds, 0; }
//@ __wrap_usleep
C_LINKAGE int __wrap_usleep(unsigned microseconds) { return (void)microseconds, 0; }
//@ __wrap_nanosleep
C_LINKAGE int __wrap_nanosleep(const struct timespec *span, struct timespec *left) { return (void)span, (void)left, 0; }
//@ PEER
/* No socket reaches a network. Each is a copy of this descriptor, behind which the test plays the other side. */
#define PEER 200
//@ has_peer
static int has_peer(void) { return fcntl(PEER, F_GETFD) >= 0; }
//@ peer_address
/* 192.0.2.1, which is set aside for examples. */
static int peer_address(void *address, socklen_t *size)
{
    struct sockaddr_in peer;
    memset(&peer, 0, sizeof peer);
    peer.sin_family = AF_INET;
    peer.sin_port = htons(7);
    peer.sin_addr.s_addr = htonl(0xc0000201);
    if (address && size) {
        memcpy(address, &peer, *size < sizeof peer ? *size : sizeof peer);
        *size = sizeof peer;
    }
    return 0;
}
//@ __wrap_socket
C_LINKAGE int __wrap_socket(void)
{
    int ends[2];
    if (has_peer())
        return dup(PEER);
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) || close(ends[1]) ? -1 : ends[0];
}
//@ __wrap_connect
C_LINKAGE int __wrap_connect(void) { return has_peer() ? 0 : (errno = ECONNREFUSED, -1); }
//@ __wrap_bind
C_LINKAGE int __wrap_bind(void) { return has_peer() ? 0 : (errno = EADDRINUSE, -1); }
//@ __wrap_listen
C_LINKAGE int __wrap_listen(void) { return 0; }
//@ __wrap_setsockopt
C_LINKAGE int __wrap_setsockopt(void) { return 0; }
//@ accept_peer
static int accept_peer(void *address, socklen_t *size)
{
    static int calls;
    if (calls++ || !has_peer())
        return errno = ECONNABORTED, -1;
    peer_address(address, size);
    return dup(PEER);
}
//@ __wrap_accept
C_LINKAGE int __wrap_accept(int fd, void *address, socklen_t *size) { return (void)fd, accept_peer(address, size); }
//@ __wrap_accept4
C_LINKAGE int __wrap_accept4(int fd, void *address, socklen_t *size) { return (void)fd, accept_peer(address, size); }
//@ __wrap_getsockname
C_LINKAGE int __wrap_getsockname(int fd, void *address, socklen_t *size) { return (void)fd, peer_address(address, size); }
//@ __wrap_getpeername
C_LINKAGE int __wrap_getpeername(int fd, void *address, socklen_t *size) { return (void)fd, peer_address(address, size); }
//@ __wrap_sendto
C_LINKAGE ssize_t __wrap_sendto(int fd, const void *bytes, size_t size, int flags) { return send(fd, bytes, size, flags); }
//@ __wrap_recvfrom
C_LINKAGE ssize_t __wrap_recvfrom(int fd, void *bytes, size_t size, int flags, void *address, socklen_t *address_size)
{
    peer_address(address, address_size);
    return recv(fd, bytes, size, flags);
}
//@ __wrap_getaddrinfo
C_LINKAGE int __wrap_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints, struct addrinfo **found)
{
    static struct sockaddr_in address;
    static struct addrinfo only;
    if (host ? !*host : !port)
        return EAI_NONAME;
    only.ai_family = AF_INET;
    only.ai_socktype = hints && hints->ai_socktype ? hints->ai_socktype : (int)SOCK_STREAM;
    only.ai_addr = (struct sockaddr *)&address;
    only.ai_addrlen = sizeof address;
    *found = &only;
    return peer_address(&address, &only.ai_addrlen);
}
//@ __wrap_freeaddrinfo
C_LINKAGE void __wrap_freeaddrinfo(void) {}
//@ __wrap_gethostbyname
C_LINKAGE struct hostent *__wrap_gethostbyname(char *name)
{
    static unsigned char address[] = {192, 0, 2, 1};
    static char *addresses[] = {(char *)address, NULL};
    static struct hostent host = {NULL, addresses + 1, AF_INET, sizeof address, addresses};
    host.h_name = name;
    return *name ? &host : NULL;
}
