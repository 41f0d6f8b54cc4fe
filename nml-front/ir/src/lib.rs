//! The typed bit-vector IR of nML, its passes and a plain evaluator.
