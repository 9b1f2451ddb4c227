//! System calls whose names programs also give to functions of their own. The parameters tell the two apart.
//!
//! Every other function that ends a path is in `names.txt`.

use super::Reach::{Harms, Observes, Process};
use super::spec::{Row, cut};

pub(super) const ROWS: &[Row] = &[
    cut("open (text number number...)", Harms),
    cut("close dup (number)", Observes),
    cut("read (number buffer size)", Observes),
    cut("recv (number buffer size number)", Observes),
    cut("send (number bytes size number)", Harms),
    cut("connect bind (number pointer number)", Harms),
    cut("accept (number pointer pointer)", Harms),
    cut("listen kill (number number)", Harms),
    cut("socket (number number number)", Harms),
    cut("select (number pointer pointer pointer pointer)", Observes),
    cut("poll (pointer number number)", Observes),
    cut("stat (text out)", Observes),
    cut("wait times pipe sysinfo (out)", Observes),
    cut("pause getchar ()", Observes),
    cut("sync fork ()", Harms),
    cut("reboot nice (number)", Harms),
    cut("daemon (number number)", Harms),
    cut("system unlink rmdir revoke acct logout (text)", Harms),
    cut("login (pointer)", Harms),
    cut("rename (text text)", Harms),
    cut("mount (text text text number pointer)", Harms),
    cut("clone (callback pointer number pointer pointer...)", Harms),
    cut("splice (number pointer number pointer number number)", Harms),
    cut("tee (number number number number)", Harms),
    cut("glob (text number callback out)", Observes),
    cut("backtrace (buffer number)", Process),
];
