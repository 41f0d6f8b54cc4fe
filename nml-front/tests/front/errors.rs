//! The text and place of each error.

use crate::support::check_errors;

const PRELUDE: &str = "type B = card(8) reg R[B] reg S[int(8)] reg W[card(16)] reg F[float(23, 8)] \
    reg G[4, B] mode X(i: card(2)) = G[i]";

/// Checks declarations, which are on line 2.
#[track_caller]
fn declarations(text: &str, expected: &[&str]) {
    check_errors(&format!("{PRELUDE}\n{text}"), expected);
}

/// Checks statements, which are on line 2.
#[track_caller]
fn action(text: &str, expected: &[&str]) {
    check_errors(
        &format!("{PRELUDE} op test() action = {{\n{text} }}"),
        expected,
    );
}

#[test]
fn tokens() {
    declarations("let a = $", &["2:9 unexpected character `$`"]);
    declarations("let a = “x", &["2:9 unexpected character U+201C"]);
    declarations(r#"let a = "open"#, &["2:9 this string is never closed"]);
    declarations("let a = 1 /* open", &["2:11 this comment is never closed"]);
    declarations("let a = 0b12", &["2:9 `0b12` is not a number"]);
}

#[test]
fn syntax_errors_come_one_for_each_declaration() {
    declarations(
        "let a = ) type T card(8) let b = a reg R[T)",
        &[
            "2:9 expected an expression, found `)`",
            "2:18 expected `=`, found `card`",
            "2:43 expected `]` or `,`, found `)`",
        ],
    );
    declarations(
        "op a() action = { let x = 1; } } let y = 2; }",
        &["2:32 expected a name, found `}`"],
    );
}

#[test]
fn syntax_errors_suggest_a_fix() {
    check_errors(
        "regg Q[B]",
        &["1:1 expected a declaration, found `regg`; did you mean `reg`?"],
    );
    declarations(
        "op a() action = {} opp b()",
        &["2:20 expected a declaration or an attribute, found `opp`; did you mean `op`?"],
    );
    declarations(
        "let a = 1;",
        &["2:10 expected a declaration, found `;`; only statements end in `;`"],
    );
    declarations(
        "op a(type: B)",
        &["2:6 expected a name or `)`, found `type`; `type` is a keyword, and so cannot be a name"],
    );
    declarations(
        "op a() action = { R = 1 }",
        &["2:23 expected `;` after `1`"],
    );
    declarations(
        "op a() action = { if R = 1 then endif; }",
        &["2:24 expected `then`, found `=`; write `==` to compare"],
    );
    declarations(
        "op a() action = { if R == 1 than endif; }",
        &["2:29 expected `then`, found `than`; did you mean `then`?"],
    );
    declarations(
        "op a() action = { if R == 1 then R = 0; }",
        &[
            "2:41 expected a statement, `elif`, `else` or `endif`, found `}`; each `if` ends with `endif;`, and `elif` continues one",
        ],
    );
    declarations(
        "let a = 1 + if true then 1 else 2 endif",
        &["2:13 expected an expression, found `if`; as an operand, an `if` needs parentheses"],
    );
    declarations(
        "let a = if true then 1 endif",
        &[
            "2:24 expected `elif` or `else`, found `endif`; an `if` that gives a value needs an `else`",
        ],
    );
    declarations(
        "op a() action = { R = 1;",
        &["2:24 expected a statement or `}` after `;`"],
    );
}

#[test]
fn names() {
    declarations(
        "reg flags[B] mode M() = falgs",
        &["2:25 unknown name `falgs`; did you mean `flags`?"],
    );
    declarations(
        "let a = b let b = 1",
        &["2:9 unknown name `b`; a name can be used only after the end of its declaration"],
    );
    declarations(
        "function again() { again(); }",
        &["2:20 unknown name `again`; a name can be used only after the end of its declaration"],
    );
    declarations("let R = 1", &["2:5 `R` is declared twice"]);
    declarations(
        "op a(x: B, x: B) init = {} init = {}",
        &[
            "2:12 the parameter `x` is declared twice",
            "2:28 the attribute `init` is declared twice",
        ],
    );
    declarations(
        "op a(x: X) syntax = x.sintax",
        &["2:23 there is no attribute or parameter `sintax`; did you mean `syntax`?"],
    );
    declarations(
        "enum E: B (First) let a = E.Frist",
        &["2:29 there is no member `Frist`; did you mean `First`?"],
    );
    declarations(
        r#"op a() imgae = "0""#,
        &["2:8 unknown attribute `imgae`; did you mean `image`?"],
    );
    declarations(
        "op a() acton = {}",
        &["2:8 warning: `acton` runs only where it is called by name; did you mean `action`?"],
    );
}

#[test]
fn one_fault_gives_one_error() {
    declarations(
        "type T = crd(8) reg Q[T] mode M() = Q op a(m: M) action = { m = Q; }",
        &["2:10 unknown name `crd`; did you mean `card`?"],
    );
    declarations(
        "function g() -> B { let x = nothing; return x; } op a() action = { R = g(); R = W; }",
        &[
            "2:29 unknown name `nothing`",
            "2:81 expected 8 bits, found 16",
        ],
    );
    declarations(
        "op g[N]() action = { R = nothing; } op a = g[1] op b = g[2]",
        &["2:26 unknown name `nothing`"],
    );
}

#[test]
fn types_do_not_convert() {
    action(
        "R = W;",
        &["2:5 expected 8 bits, found 16; take a slice, or truncate it with `coerce(card(8), ..)`"],
    );
    action(
        "R = R + S; W = W + R;",
        &[
            "2:9 expected `card(8)`, found `int(8)`; keep its bits with `cast(card(8), ..)`",
            "2:20 expected `card(16)`, found `card(8)`",
        ],
    );
    action("R = R == 0;", &["2:5 expected 8 bits, found 1"]);
    action(
        "if R<0> && R == 1 then endif;",
        &["2:4 expected `bool`, found `card(1)`"],
    );
    action(
        "if 1 then endif;",
        &["2:4 expected a condition, found an untyped constant"],
    );
    action(
        "R<0> = (R == 0) & (R == 1);",
        &["2:9 expected an integer, found `bool`"],
    );
    action(
        "R = if R == 0 then R else S endif;",
        &["2:27 expected `card(8)`, found `int(8)`"],
    );
    action(
        "S = sign_extend(int(8), R);",
        &["2:25 `card(8)` cannot be extended to `int(8)`, which is no wider"],
    );
    action(
        "R = coerce(B, F); R = cast(B, W);",
        &[
            "2:15 expected an integer, found `float(23, 8)`",
            "2:31 expected 8 bits, found 16",
        ],
    );
    action(
        "R = float_to_int(card(65), F);",
        &["2:18 floats convert to and from integers of at most 64 bits, not 65"],
    );
    action("F = sqrt(R);", &["2:10 expected a float, found `card(8)`"]);
    action(
        "R = coerce(R);",
        &["2:5 wrong number of arguments for `coerce(T, x)`"],
    );
    action(
        "R = X(0);",
        &["2:5 expected a value, found an instance of a rule"],
    );
    action(
        "if R == Access.Load then endif;",
        &["2:9 expected `card(8)`, found `card(3)`"],
    );
}

#[test]
fn constants() {
    action(
        "R = 256; S = -129;",
        &[
            "2:5 warning: this constant loses bits in `card(8)`",
            "2:14 warning: this constant loses bits in `int(8)`",
        ],
    );
    action("R = -128; S = 255; R = R & ~0x80; R = coerce(B, 256);", &[]);
    action(
        "R = 1 / 0; R = R << -1;",
        &[
            "2:9 division of a constant by zero",
            "2:21 a shift count or an exponent cannot be negative",
        ],
    );
    action("var x = 1;", &["2:5 `x` needs a type"]);
}

#[test]
fn slices_and_indices() {
    action("R<8> = 0;", &["2:3 `card(8)` has no bit 8"]);
    action(
        "R = W<R..0>;",
        &["2:7 the width of this slice is not constant"],
    );
    action(
        "R = R<R + 8..R>;",
        &["2:7 a slice of 9 bits does not fit in 8 bits"],
    );
    action(
        "R = G[4]; R = R[R];",
        &[
            "2:7 the index 4 is out of range for 4 elements",
            "2:17 this storage is not an array, so its only index is 0",
        ],
    );
    action("W = R :: 0;", &["2:10 a decimal number has no width"]);
    action(
        "R = {0}R;",
        &["2:6 a repeat count must be at least 1, but this is 0"],
    );
}

#[test]
fn statements() {
    action(
        "R + 0 = 1;",
        &["2:1 this cannot be assigned; it is a computed value, not a location"],
    );
    action(
        "let x = R; x = 1;",
        &["2:12 this cannot be assigned; it is declared with `let`; declare it with `var`"],
    );
    action(
        "instruction_length = 1;",
        &["2:1 this cannot be assigned; the runtime sets it"],
    );
    action(
        "X(0);",
        &["2:1 this statement does nothing; run it with `.action`"],
    );
    action("return;", &["2:1 only a function or a hook can return"]);
    action(
        "for i in 0..65536 do endfor;",
        &["2:13 the bounds of a loop are from 0 to 65535"],
    );
    action(
        "raise R();",
        &["2:7 expected an exception, found a storage"],
    );
    action(
        "X(1, 2).action; X(R).action;",
        &[
            "2:1 expected 1 argument, found 2",
            "2:19 expected `card(2)`, found `card(8)`",
        ],
    );
    action(
        "store(0, R<2..0>);",
        &["2:10 an access has 1, 2, 4, 8 or 16 bytes, so its type cannot be `card(3)`"],
    );
}

#[test]
fn formats() {
    declarations(
        r#"op a() syntax = format("%d %d", 1)"#,
        &["2:24 this format has 2 markers, but is given 1 argument"],
    );
    declarations(
        r#"op a() syntax = format("%q")"#,
        &["2:24 `%q` is not a marker"],
    );
    declarations(
        r#"op a(i: B) image = format("%5s", i)"#,
        &["2:34 the marker asks for 5 bits, but this has 8"],
    );
    declarations(
        r#"op a(i: B) image = format("%d", i)"#,
        &["2:33 `%d` does not print bits"],
    );
    declarations(
        r#"op a() image = format("%s", 1)"#,
        &["2:29 this constant has no width"],
    );
    declarations(
        r#"op a() image = "012""#,
        &["2:16 an image consists of 0 and 1, but this has `2`"],
    );
    declarations(
        "op a(x: X) image = x.syntax syntax = x.image",
        &[
            "2:22 an image cannot use `syntax`",
            "2:40 `syntax` cannot use an image",
        ],
    );
    declarations(
        r#"op a() syntax = format("%d", R)"#,
        &["2:17 this `syntax` cannot read a register"],
    );
}

#[test]
fn storage() {
    declarations(
        "type T = card(0) type U = float(1, 2)",
        &[
            "2:15 a width must be at least 1, but this is 0",
            "2:33 there is no such float format",
        ],
    );
    declarations(
        "reg A[B] alias = W",
        &["2:18 the alias has 8 bits, but its target has 16 bits"],
    );
    declarations(
        "reg A[card(16)] alias = G[0..1]",
        &["2:25 elements of `card(16)` do not divide those of `card(8)`"],
    );
    declarations(
        "reg A[B] alias = G[R]",
        &["2:18 an alias must name storage, with constant indices and bounds"],
    );
    declarations(
        "context reg a[card(100)] context reg b[card(29)]",
        &["2:38 the context registers together have more than 128 bits"],
    );
    declarations(
        "config c: card(65) = 0 config d: B = R",
        &[
            "2:8 a `config` has at most 64 bits",
            "2:38 the default of a `config` must be a constant",
        ],
    );
    declarations(
        "enum E: card(1) (A, B, C)",
        &["2:24 `C` has the value 2, which does not fit in `card(1)`"],
    );
    declarations(
        r#"let PC = "nowhere""#,
        &["2:10 the program counter names no register"],
    );
    declarations(
        "reg PC[card(65)]",
        &["2:5 the program counter must be an integer of at most 64 bits"],
    );
    declarations(
        "mem M[4, card(12)]",
        &["2:5 warning: programs cannot be loaded into this memory"],
    );
    declarations(
        "shared mem M[4, B] function g() -> B = load(B, 0)",
        &["2:12 a specification cannot have both a shared `mem` and the memory built-ins"],
    );
    declarations(
        r#"let BYTE_ORDER = "middle""#,
        &[r#"2:5 `BYTE_ORDER` must be "little" or "big""#],
    );
    declarations(
        r#"let COMMON_INSTRUCTIONS = "missing""#,
        &["2:5 there is no instruction `missing`"],
    );
}

#[test]
fn rules() {
    declarations(
        "mode M(x: X)",
        &["2:11 the parameters of a mode must be immediates"],
    );
    declarations(
        "mode Wide() = W mode M = X | Wide",
        &["2:30 this alternative has 16 bits, but the first has 8 bits"],
    );
    declarations("op All = X", &["2:10 expected an op, found a mode"]);
    declarations(
        "internal op a() init = {} op b(x: a)",
        &["2:35 only an internal op can have an internal op as a parameter"],
    );
    declarations(
        "pseudo op a() init = {} op b(x: a)",
        &["2:33 only a pseudo op can have a pseudo op or a label mode as a parameter"],
    );
    declarations(
        "mode Sum() = R + 1 mode M = X op a(m: M) action = { m = 0; } mode M |= Sum",
        &["2:53 this can be the mode `Sum`, which cannot be assigned"],
    );
    declarations(
        "mode Y() = R op a(x: X) init = {} op b() action = { a(Y()).action; }",
        &["2:55 expected an instance of `X`, found one of `Y`"],
    );
    declarations(
        "op a() init = {} op All = a op b(x: All) op All |= b",
        &["2:52 with this alternative, `All` would contain itself"],
    );
    declarations(
        "mode X |= X",
        &["2:6 `X` is not an OR-rule, so it cannot be extended"],
    );
    declarations(
        "function g() -> bool = R == 0 op a() guard = g()",
        &["2:46 a guard cannot read a register"],
    );
    declarations(
        "op a(x: X) guard = x == 0",
        &["2:20 a guard cannot use the value of a mode that reads storage"],
    );
    declarations(
        "op g[N]() init = {} op a = g",
        &["2:28 expected an op, found a generic without its arguments in `[..]`"],
    );
}

#[test]
fn functions_and_hooks() {
    declarations(
        "function g() -> B { if R == 0 then return 1; endif; }",
        &["2:10 this function can end without returning its `card(8)`"],
    );
    declarations(
        "function g(x: B) { x = 1; }",
        &["2:20 this cannot be assigned"],
    );
    declarations(
        "function g() {} mode M() = g()",
        &["2:28 expected a value, found something that has no value"],
    );
    declarations(
        "on rest() {}",
        &["2:4 there is no hook `rest`; did you mean `reset`?"],
    );
    declarations(
        "on fetch() {}",
        &["2:4 this hook must be declared as `on fetch(address: Address)`"],
    );
    declarations(
        "on reset() {} on reset() {}",
        &["2:18 this hook is declared twice"],
    );
    declarations(
        "on length(first: B) -> B { return R; }",
        &["2:4 `on length` cannot read a register"],
    );
    declarations(
        "on interrupt() { R = 0; }",
        &["2:4 `on interrupt` cannot change the machine's state"],
    );
}
