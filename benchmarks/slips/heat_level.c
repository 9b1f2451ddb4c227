int heat_level(double target, double measured, int level)
{
    double gap = target - measured;
    if (measured < -40 || measured > 85)
        return -1;
    if (gap >= 5)
        return 3;
    if (gap > 1 && level < 2)
        return level + 1;
    if (gap <= -1)
        return 0;
    return level;
}
