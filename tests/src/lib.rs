//! End-to-end tests, comparisons with outside tools and benchmarks.
