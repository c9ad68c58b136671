//! Misuse that must not compile, with the message that a user gets.

#[test]
fn misuse_fails_to_compile_with_a_message_that_says_what_to_do() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
