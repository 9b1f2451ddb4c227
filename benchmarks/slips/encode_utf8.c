int encode_utf8(unsigned code, unsigned char *out)
{
    if (code < 128) {
        out[0] = code;
        return 1;
    }
    if (code < 2048) {
        out[0] = 192 + code / 64;
        out[1] = 128 + code % 64;
        return 2;
    }
    if (code > 65535 || (code >= 55296 && code <= 57343))
        return 0;
    out[0] = 224 + code / 4096;
    out[1] = 128 + code / 64 % 64;
    out[2] = 128 + code % 64;
    return 3;
}
