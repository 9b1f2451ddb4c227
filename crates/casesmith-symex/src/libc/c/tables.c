/* The trees and the hash table of search.h. */

typedef struct node { const void *key; struct node *sides[2]; } node;

/* The link that points to the key's node, or that would. */
static node **link_to(const void *key, node **link, comparison *compare)
{
    for (int order; *link && (order = compare(key, (*link)->key));)
        link = order < 0 ? &(*link)->sides[0] : &(*link)->sides[1];
    return link;
}

// libc: tfind tsearch (pointer pointer callback)
void *tfind(const void *key, node **root, comparison *compare) { return root ? *link_to(key, root, compare) : NULL; }
void *tsearch(const void *key, node **root, comparison *compare)
{
    if (!root)
        return NULL;
    node **link = link_to(key, root, compare);
    if (!*link) {
        *link = malloc(sizeof **link);
        **link = (node){key};
    }
    return *link;
}

/* Which node it returns depends on the tree's shape, so only its being null is meaningful. */
// libc: tdelete (pointer pointer callback)
void *tdelete(const void *key, node **root, comparison *compare)
{
    node **link = root ? link_to(key, root, compare) : NULL;
    if (!link || !*link)
        return NULL;
    node *removed = *link, **last = &removed->sides[0];
    while (*last)
        last = &(*last)->sides[1];
    *last = removed->sides[1];
    *link = removed->sides[0];
    free(removed);
    return root;
}

// libc: tdestroy (freed callback)
void tdestroy(node *root, void (*destroy)(void *))
{
    if (!root)
        return;
    tdestroy(root->sides[0], destroy);
    tdestroy(root->sides[1], destroy);
    destroy((void *)root->key);
    free(root);
}

enum visit { BEFORE, BETWEEN, AFTER, LEAF };

static void walk(const node *at, void (*visit)(const void *, enum visit, int), int depth)
{
    if (!at)
        return;
    if (!at->sides[0] && !at->sides[1])
        return visit(at, LEAF, depth);
    visit(at, BEFORE, depth);
    walk(at->sides[0], visit, depth + 1);
    visit(at, BETWEEN, depth);
    walk(at->sides[1], visit, depth + 1);
    visit(at, AFTER, depth);
}

/* The keys come in order. The tree is not balanced as glibc's is, which POSIX leaves open. */
// libc: twalk (pointer callback)
void twalk(const node *root, void (*visit)(const void *, enum visit, int)) { walk(root, visit, 0); }

typedef struct { char *key; void *data; } entry;
enum { ESRCH = 3 };

static struct { entry *entries; size_t room, count; } table;

// libc: hcreate (number)
int hcreate(size_t room)
{
    if (table.entries)
        return 0;
    table.room = room < 3 ? 3 : room;
    table.entries = malloc(table.room * sizeof(entry));
    table.count = 0;
    return 1;
}

// libc: hdestroy ()
void hdestroy(void)
{
    free(table.entries);
    table.entries = NULL;
}

/* An entry is passed as its two pointers. */
// libc: hsearch (text pointer number)
entry *hsearch(char *key, void *data, int adds)
{
    for (size_t i = 0; i < table.count; i++)
        if (!strcmp(table.entries[i].key, key))
            return &table.entries[i];
    if (!adds)
        return FAIL(ESRCH), NULL;
    if (table.count == table.room)
        __casesmith_cut("adds more entries than the table was made for, where C libraries differ");
    table.entries[table.count] = (entry){key, data};
    return &table.entries[table.count++];
}
