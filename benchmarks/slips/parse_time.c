int parse_time(const char *text)
{
    int fields[2] = {0, 0};
    int field = 0, digits = 0;
    for (; *text != '\0'; text++) {
        if (*text == ':' && field == 0 && digits > 0) {
            field = 1;
            digits = 0;
        } else if (*text >= '0' && *text <= '9' && digits < 2) {
            fields[field] = fields[field] * 10 + *text - '0';
            digits++;
        } else {
            return -1;
        }
    }
    if (field != 1 || digits != 2 || fields[0] > 23 || fields[1] > 59)
        return -1;
    return fields[0] * 60 + fields[1];
}
