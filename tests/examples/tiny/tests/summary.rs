#[test]
fn the_instruction_set_is_as_reviewed() {
    insta::assert_snapshot!(nml_codegen::summary("tiny.nml").unwrap());
}
