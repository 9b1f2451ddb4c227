int page_range(int total, int per_page, int page, int *first, int *last)
{
    if (total <= 0 || per_page < 1 || per_page > 100)
        return 0;
    int pages = (total - 1) / per_page + 1;
    if (page < 1)
        page = 1;
    if (page > pages)
        page = pages;
    *first = (page - 1) * per_page;
    *last = page == pages ? total - 1 : *first + per_page - 1;
    return pages;
}
