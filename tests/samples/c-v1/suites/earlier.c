int rest(int total, unsigned char people)
{
    return total % people;
}
