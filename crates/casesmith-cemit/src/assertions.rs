//! One check as each framework spells it.

use casesmith_cmodel::literal;

use crate::case::{Check, Expected};

pub fn plain(Check { actual, expected }: &Check) -> Vec<String> {
    let check = |kind: &str, expected: &str| format!("CHECK_{kind}({actual}, {expected});");
    vec![match expected {
        Expected::Signed(value) => check("INT", value),
        Expected::Unsigned(value) => check("UINT", value),
        Expected::Bool(value) => check("BOOL", &value.to_string()),
        Expected::Char(value) => check("CHAR", &literal::character(*value)),
        Expected::Float(value) => check("FLOAT", value),
        Expected::Double(value) => check("DOUBLE", value),
        Expected::Pointer(target) => check("PTR", target),
        Expected::Null => check("PTR", "NULL"),
        Expected::NotNull => format!("REQUIRE({actual});"),
        Expected::String(text) => check("STR", &literal::string(text)),
        Expected::Bytes(bytes) => check("BYTES", &literal::string(bytes)),
        Expected::Integers { values, .. } => check("INTS", &literal::wrapped(values, "    ")),
    }]
}

pub fn unity(Check { actual, expected }: &Check) -> Vec<String> {
    let equal = |kind: &str, expected: &str| format!("TEST_ASSERT_EQUAL_{kind}({expected}, {actual});");
    vec![match expected {
        Expected::Signed(value) => equal("INT", value),
        Expected::Unsigned(value) => equal("UINT", value),
        Expected::Bool(value) => format!("TEST_ASSERT_{}({actual});", if *value { "TRUE" } else { "FALSE" }),
        Expected::Char(value) => equal("HEX8", &literal::character(*value)),
        Expected::Float(value) => equal("FLOAT", value),
        Expected::Double(value) => equal("DOUBLE", value),
        Expected::Pointer(target) => equal("PTR", target),
        Expected::Null => format!("TEST_ASSERT_NULL({actual});"),
        Expected::NotNull => format!("TEST_ASSERT_NOT_NULL({actual});"),
        Expected::String(text) => equal("STRING", &literal::string(text)),
        Expected::Bytes(bytes) => {
            format!("TEST_ASSERT_EQUAL_MEMORY({}, {actual}, {});", literal::string(bytes), bytes.len())
        }
        Expected::Integers { values, .. } => {
            let item = |(index, value)| format!("TEST_ASSERT_EQUAL_INT({value}, {actual}[{index}]);");
            return values.iter().enumerate().map(item).collect();
        }
    }]
}

pub fn google_test(Check { actual, expected }: &Check) -> Vec<String> {
    let equal = |expected: &str| format!("EXPECT_EQ({actual}, {expected});");
    vec![match expected {
        Expected::Unsigned(value)
            if value.starts_with(|first: char| first.is_ascii_digit()) && !value.ends_with('u') =>
        {
            equal(&format!("{value}u"))
        }
        Expected::Signed(value) | Expected::Unsigned(value) => equal(value),
        Expected::Bool(value) => format!("EXPECT_{}({actual});", if *value { "TRUE" } else { "FALSE" }),
        Expected::Char(value) if value.is_ascii() => equal(&literal::character(*value)),
        Expected::Char(value) => format!("EXPECT_EQ({actual} & 0xff, {value:#x});"),
        Expected::Float(value) | Expected::Double(value) if value == "NAN" => {
            format!("EXPECT_NE({actual}, {actual});")
        }
        Expected::Float(value) => format!("EXPECT_FLOAT_EQ({actual}, {value});"),
        Expected::Double(value) => format!("EXPECT_DOUBLE_EQ({actual}, {value});"),
        // Without the cast, a failure would print a `char *` as a string.
        Expected::Pointer(target) => format!("EXPECT_EQ((const void *){actual}, {target});"),
        Expected::Null => equal("nullptr"),
        Expected::NotNull => format!("ASSERT_NE({actual}, nullptr);"),
        Expected::String(text) => format!("EXPECT_STREQ({actual}, {});", literal::string(text)),
        Expected::Bytes(bytes) => {
            format!(
                "EXPECT_EQ(bytes_of({actual}, {0}), bytes_of({1}, {0}));",
                bytes.len(),
                literal::string(bytes)
            )
        }
        Expected::Integers { element, values } => format!(
            "EXPECT_EQ(std::vector<{element}>({actual}, {actual} + {}), std::vector<{element}>({{{}}}));",
            values.len(),
            literal::wrapped(values, "    ")
        ),
    }]
}

/// Uses the value and asserts nothing: enough to learn what a compiler thinks of the rest of the file.
pub fn none(check: &Check) -> Vec<String> {
    vec![format!("(void)({});", check.actual)]
}
