int share(int total, unsigned char people) {
    return total / people;
}
