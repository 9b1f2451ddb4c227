mod folder;
mod tools;
