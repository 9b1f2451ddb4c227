int title_case(char *text)
{
    int changed = 0, at_start = 1;
    for (int i = 0; text[i] != '\0'; i++) {
        if (at_start && text[i] >= 'a' && text[i] <= 'z') {
            text[i] -= 32;
            changed++;
        } else if (!at_start && text[i] >= 'A' && text[i] <= 'Z') {
            text[i] += 32;
            changed++;
        }
        at_start = text[i] == ' ' || text[i] == '-';
    }
    return changed;
}
