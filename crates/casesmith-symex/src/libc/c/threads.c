/* Locks and the like, in a process with one thread. A call that would wait for another ends its path. */

static _Noreturn void wait_for_ever(void) { __casesmith_cut("would wait for another thread"); }

/* The fields that glibc's initializers set are where it has them. */
typedef struct { int lock; unsigned count; int owner; unsigned users; int kind; char rest[20]; } mutex;
enum { NORMAL, RECURSIVE, ERROR_CHECKING, ADAPTIVE, DESTROYED = -1 };

// libc: pthread_mutexattr_init pthread_condattr_init (out)
int pthread_mutexattr_init(int *attributes) { return *attributes = 0; }
ALIAS(pthread_condattr_init, pthread_mutexattr_init);
// libc: pthread_mutexattr_settype (pointer number)
int pthread_mutexattr_settype(int *attributes, int kind) { return (unsigned)kind > ADAPTIVE ? EINVAL : (*attributes = kind, 0); }
// libc: pthread_mutexattr_gettype (pointer out)
int pthread_mutexattr_gettype(const int *attributes, int *kind) { return *kind = *attributes, 0; }
// libc: pthread_condattr_setclock (pointer number)
int pthread_condattr_setclock(int *attributes, int clock) { return (unsigned)clock > 1 ? EINVAL : (*attributes = clock << 1, 0); }

/* With no other thread, nobody waits and nothing is left to release. */
// libc: pthread_mutexattr_destroy pthread_condattr_destroy pthread_rwlock_destroy pthread_spin_destroy (pointer)
// libc: pthread_cond_signal pthread_cond_broadcast pthread_cond_destroy sem_destroy (pointer)
// libc: cnd_signal cnd_broadcast cnd_destroy (pointer)
int pthread_cond_signal(const volatile char *object) { return *object, 0; }
ALIAS(pthread_cond_broadcast, pthread_cond_signal);
ALIAS(pthread_cond_destroy, pthread_cond_signal);
ALIAS(pthread_mutexattr_destroy, pthread_cond_signal);
ALIAS(pthread_condattr_destroy, pthread_cond_signal);
ALIAS(pthread_rwlock_destroy, pthread_cond_signal);
ALIAS(pthread_spin_destroy, pthread_cond_signal);
ALIAS(sem_destroy, pthread_cond_signal);
ALIAS(cnd_signal, pthread_cond_signal);
ALIAS(cnd_broadcast, pthread_cond_signal);
ALIAS(cnd_destroy, pthread_cond_signal);

// libc: pthread_cond_init (out pointer)
int pthread_cond_init(void *condition, const int *attributes) { return __casesmith_forget(condition, 48), 0; }
// libc: cnd_init (out)
int cnd_init(void *condition) { return pthread_cond_init(condition, NULL); }

// libc: pthread_mutex_init (out pointer)
int pthread_mutex_init(mutex *m, const int *attributes)
{
    *m = (mutex){.kind = attributes ? *attributes : NORMAL};
    return 0;
}

static int is_destroyed(const mutex *m)
{
    if (m->kind < DESTROYED || m->kind > ADAPTIVE)
        __casesmith_cut("is given a kind of mutex that the model lacks");
    return m->kind == DESTROYED;
}

// libc: pthread_mutex_trylock pthread_mutex_lock pthread_mutex_unlock pthread_mutex_destroy (pointer)
int pthread_mutex_trylock(mutex *m)
{
    if (is_destroyed(m))
        return EINVAL;
    if (m->lock && m->kind != RECURSIVE)
        return EBUSY;
    m->count += m->kind == RECURSIVE;
    m->lock = m->users = 1;
    __casesmith_forget(&m->owner, sizeof m->owner);
    return 0;
}
int pthread_mutex_lock(mutex *m)
{
    int error = pthread_mutex_trylock(m);
    if (error == EBUSY && m->kind != ERROR_CHECKING)
        wait_for_ever();
    return error == EBUSY ? EDEADLK : error;
}
int pthread_mutex_unlock(mutex *m)
{
    if (is_destroyed(m))
        return EINVAL;
    if (!m->lock && (m->kind == RECURSIVE || m->kind == ERROR_CHECKING))
        return EPERM;
    if (m->kind == RECURSIVE && --m->count)
        return 0;
    m->lock = m->owner = 0;
    m->users--;
    return 0;
}
int pthread_mutex_destroy(mutex *m) { return m->users ? EBUSY : (m->kind = DESTROYED, 0); }

enum { THREAD_BUSY = 1, THREAD_ERROR = 2 };
static int thread_status(int error) { return !error ? 0 : error == EBUSY ? THREAD_BUSY : THREAD_ERROR; }

// libc: mtx_init (out number)
int mtx_init(mutex *m, int kind) { return pthread_mutex_init(m, &(int){kind & 1 ? RECURSIVE : NORMAL}); }
// libc: mtx_lock mtx_trylock mtx_unlock mtx_destroy (pointer)
int mtx_lock(mutex *m) { return thread_status(pthread_mutex_lock(m)); }
int mtx_trylock(mutex *m) { return thread_status(pthread_mutex_trylock(m)); }
int mtx_unlock(mutex *m) { return thread_status(pthread_mutex_unlock(m)); }
void mtx_destroy(mutex *m) { pthread_mutex_destroy(m); }

/* `holders` lies in glibc's padding. It counts the readers, or is -1 for a writer. */
typedef struct { char glibcs[40]; int holders; char rest[12]; } rwlock;

static int hold(rwlock *lock, int holders)
{
    __casesmith_forget(lock->glibcs, sizeof lock->glibcs);
    lock->holders = holders;
    return 0;
}

// libc: pthread_rwlock_init (out pointer)
int pthread_rwlock_init(rwlock *lock, const void *attributes) { return *lock = (rwlock){0}, 0; }
// libc: pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_unlock (pointer)
// libc: pthread_rwlock_tryrdlock pthread_rwlock_trywrlock (pointer)
int pthread_rwlock_tryrdlock(rwlock *lock) { return lock->holders < 0 ? EBUSY : hold(lock, lock->holders + 1); }
int pthread_rwlock_trywrlock(rwlock *lock) { return lock->holders ? EBUSY : hold(lock, -1); }
int pthread_rwlock_rdlock(rwlock *lock) { return pthread_rwlock_tryrdlock(lock) ? EDEADLK : 0; }
int pthread_rwlock_wrlock(rwlock *lock)
{
    if (lock->holders > 0)
        wait_for_ever();
    return pthread_rwlock_trywrlock(lock) ? EDEADLK : 0;
}
int pthread_rwlock_unlock(rwlock *lock) { return hold(lock, lock->holders > 0 ? lock->holders - 1 : 0); }

#ifdef __x86_64__
enum { SPIN_HELD, SPIN_FREE };
#else
enum { SPIN_FREE, SPIN_HELD };
#endif

// libc: pthread_spin_init (out number)
int pthread_spin_init(int *lock, int is_shared) { return *lock = SPIN_FREE, 0; }
// libc: pthread_spin_lock pthread_spin_trylock pthread_spin_unlock (pointer)
int pthread_spin_trylock(int *lock) { return *lock == SPIN_FREE ? (*lock = SPIN_HELD, 0) : EBUSY; }
int pthread_spin_lock(int *lock) { return pthread_spin_trylock(lock) ? wait_for_ever(), 0 : 0; }
int pthread_spin_unlock(int *lock) { return pthread_spin_init(lock, 0); }

// libc: sem_init (out number number)
int sem_init(unsigned *semaphore, int is_shared, unsigned value)
{
    if (value > 0x7fffffff)
        return FAIL(EINVAL);
    __casesmith_forget(semaphore, 32);
    return *semaphore = value, 0;
}
// libc: sem_post sem_wait sem_trywait (pointer)
int sem_post(unsigned *semaphore) { return ++*semaphore, 0; }
int sem_trywait(unsigned *semaphore) { return *semaphore ? (--*semaphore, 0) : FAIL(EAGAIN); }
int sem_wait(unsigned *semaphore) { return *semaphore ? sem_trywait(semaphore) : (wait_for_ever(), 0); }
// libc: sem_getvalue (pointer out)
int sem_getvalue(unsigned *semaphore, int *value) { return *value = *semaphore, 0; }

// libc: pthread_once call_once (pointer callback)
int pthread_once(int *control, void (*start)(void))
{
    enum { RUNNING = 1, DONE = 2 };
    if (*control & DONE)
        return 0;
    if (*control & RUNNING)
        wait_for_ever();
    *control = RUNNING;
    start();
    *control = DONE;
    return 0;
}
ALIAS(call_once, pthread_once);

static char this_thread;

// libc: pthread_self thrd_current ()
unsigned long pthread_self(void) { return (unsigned long)&this_thread; }
ALIAS(thrd_current, pthread_self);
// libc: pthread_equal thrd_equal (number number)
int pthread_equal(unsigned long a, unsigned long b) { return a == b; }
ALIAS(thrd_equal, pthread_equal);

static struct { int is_used; void *value; } keys[64];

static int is_key(unsigned key) { return key < COUNT(keys) && keys[key].is_used; }

// libc: pthread_key_create tss_create (out callback)
int pthread_key_create(unsigned *key, void (*destroy)(void *))
{
    unsigned unused = 0;
    while (is_key(unused))
        unused++;
    if (unused == COUNT(keys))
        __casesmith_cut("makes more keys than the model has");
    keys[*key = unused].is_used = 1;
    keys[unused].value = NULL;
    return 0;
}
ALIAS(tss_create, pthread_key_create);
// libc: pthread_key_delete pthread_getspecific tss_delete tss_get (number)
int pthread_key_delete(unsigned key) { return is_key(key) ? keys[key].is_used = 0 : EINVAL; }
ALIAS(tss_delete, pthread_key_delete);
void *pthread_getspecific(unsigned key) { return is_key(key) ? keys[key].value : NULL; }
ALIAS(tss_get, pthread_getspecific);
// libc: pthread_setspecific tss_set (number pointer)
int pthread_setspecific(unsigned key, void *value) { return is_key(key) ? (keys[key].value = value, 0) : EINVAL; }
int tss_set(unsigned key, void *value) { return thread_status(pthread_setspecific(key, value)); }

/* No path forks the process. */
// libc: pthread_atfork (callback callback callback)
int pthread_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) { return 0; }
