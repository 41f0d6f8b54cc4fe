//! The nML front end: text to checked IR.
