//! Runs the real binary on small files, and checks what a user sees.

mod lab;
mod table;
mod texts;

mod against;
mod bad_input;
mod compare;
mod faults;
mod fixture;
mod index_guards;
mod inputs;
mod judging;
mod keywords;
mod lexicons;
mod methods;
mod nights;
mod output;
mod promises;
mod removal;
