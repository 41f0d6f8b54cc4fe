fn main() -> Result<(), nml_codegen::Error> {
    nml_codegen::generate("tiny.nml")
}
