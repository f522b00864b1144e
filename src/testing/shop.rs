//! A module whose tests differ in ways that blocks do not show.

use super::{TestProject, WrittenTest, ran};
use crate::model::Observation;

pub const CODE: &str = include_str!("../../tests/fixtures/shop/a.go");

const HEADER: &str = "package m\n\nimport \"testing\"\n";

/// The module, with these tests in `a_test.go`.
pub fn shop(tests: &[String]) -> TestProject {
    let project = TestProject::new(CODE);
    project.write("a_test.go", &format!("{HEADER}{}", tests.concat()));
    project
}

pub fn add_tests(project: &TestProject, tests: &[String]) {
    project.write("a_test.go", &(project.read("a_test.go") + &tests.concat()));
}

/// A test function that holds a call to a value.
pub fn check(name: &str, call: &str, want: &str) -> String {
    format!(
        "\nfunc {name}(t *testing.T) {{\n\tif got := {call}; got != {want} {{\n\t\tt.Errorf(\"got %v\", got)\n\t}}\n}}\n"
    )
}

/// A table test of `Fee`, from rows such as `{"name", 10, 5}`.
pub fn table(name: &str, rows: &[&str]) -> String {
    format!(
        "\nfunc {name}(t *testing.T) {{\n\tfor _, c := range []struct{{ name string; goods, want int }}{{\n{},\n\t}} {{\n\
         \t\tt.Run(c.name, func(t *testing.T) {{\n\t\t\tif Fee(c.goods) != c.want {{\n\t\t\t\tt.Error(c.name)\n\t\t\t}}\n\t\t}})\n\t}}\n}}\n",
        rows.join(",\n")
    )
}

/// A test that called `Fee` with far more than 50.
pub fn free(name: &str) -> WrittenTest {
    ran(name, "Fee")
        .except("return 5")
        .saw("goods >= 50", Observation::FarAbove)
}

/// A test that called `Fee` with just 50.
pub fn at_threshold(name: &str) -> WrittenTest {
    ran(name, "Fee")
        .except("return 5")
        .saw("goods >= 50", Observation::Equal)
}

/// A test that called `Fee` with far less than 50.
pub fn paid(name: &str) -> WrittenTest {
    ran(name, "Fee")
        .except("return 0")
        .saw("goods >= 50", Observation::FarBelow)
}

/// A traced test that called `Fee`, and checked its result.
pub fn fee(name: &str, goods: u32) -> WrittenTest {
    match goods {
        50 => at_threshold(name).made("Fee:50 !=:0"),
        0..50 => paid(name).made(&format!("Fee:{goods} !=:5")),
        _ => free(name).made(&format!("Fee:{goods} !=:0")),
    }
}

/// A test that called `Clean`.
pub fn cleans(name: &str) -> WrittenTest {
    ran(name, "Clean")
}
