//! All that code generated from nML needs at run time.
