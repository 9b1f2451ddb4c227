//! Makes test inputs readable: words, bigrams and small numbers.
