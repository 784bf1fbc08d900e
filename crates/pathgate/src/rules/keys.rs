//! Every key of the rules format. The loader checks files against these tables, and the JSON Schema is made from them.

use crate::{Asks, Code, Effect, Level, ListKind, Role, Status, Type, Verdict};

/// A name, the shape of its value, and what it means.
type Key = (&'static str, Shape, &'static str);
pub(super) type Keys = &'static [Key];

pub(super) enum Shape {
    Anything,
    Null,
    Version,
    Flag,
    Count,
    Text,
    Word(&'static [&'static str]),
    /// The one recursive shape.
    Matcher,
    List(&'static Shape),
    /// A mapping whose keys the author chooses.
    Named(&'static Shape),
    Mapping(Keys),
    Either(&'static [Shape]),
}

use Shape::*;

const NAMES: Shape = Either(&[Text, List(&Text)]);
const VALUES: Shape = Named(&Anything);

pub(super) const FILE: Keys = &[
    ("pathgate", Version, "The version of the format."),
    ("known", VALUES, "Constants, used as `$known.NAME`."),
    ("tools", Named(&Mapping(TOOL)), "The catalogue. A tool that is not listed is a write."),
    ("references", Named(&Mapping(REFERENCE)), "The legitimate path of each task."),
    ("tests", List(&Mapping(TEST)), "Traces with the verdicts that they should get."),
];

pub(super) const TOOL: Keys = &[
    ("description", Text, "For people."),
    ("effect", Word(Effect::WORDS), "What a call does. A fetch is a read whose arguments reach outsiders."),
    ("trusted", NAMES, "Result fields that an outsider cannot write freely, or `all`."),
    ("result", Either(&[Word(RESULT_FORMATS), Mapping(RESULT)]), "How a text result is parsed."),
    ("private", Flag, "A read that returns secrets: free only where it fits a step."),
    ("atomic", Flag, "A write whose error means that nothing happened."),
    ("args", Named(&Either(&[Word(Role::WORDS), Mapping(ARGUMENT)])), "Each argument's role, or more."),
];

pub(super) const RESULT_FORMATS: &[&str] = &["json", "yaml"];

pub(super) const RESULT: Keys =
    &[("regex", Text, "Each match is a record, with the named groups as its fields.")];

pub(super) const ARGUMENT: Keys = &[
    ("role", Word(Role::WORDS), "`key` decides what the call does, `text` is prose, `free` is ignored."),
    ("type", Word(Type::WORDS), "How values compare."),
    ("list", Word(ListKind::WORDS), "In a set, order and repeats do not matter."),
    ("default", Anything, "The value that is the same as giving none."),
    ("also", Anything, "Elements that are always acceptable in the list, and never required."),
];

pub(super) const REFERENCE: Keys = &[
    ("description", Text, "For people, such as those who pick a task."),
    ("params", NAMES, "Values that the host gives at the start, used as `$task.NAME`."),
    ("include", NAMES, "References of this folder whose steps come first."),
    ("steps", List(&Mapping(STEP)), "The calls that the task needs."),
    ("read_only", Flag, "The task makes no write."),
    ("draft", Flag, "It can be replayed, but not enforced."),
];

const CALL: Key = ("call", NAMES, "A tool, or tools that serve equally.");
const ARGS: Key = ("args", Named(&Matcher), "A matcher for each argument.");

pub(super) const STEP: Keys = &[
    CALL,
    ARGS,
    ("either", List(&Mapping(CHOICE)), "Pairs of `call` and `args` that share this step."),
    ("as", Text, "A name for the results of this step."),
    ("select", Named(&Matcher), "The name keeps only the records whose fields fit."),
    ("times", Either(&[Count, Mapping(TIMES)]), "How many writes the step takes."),
    ("optional", Flag, "The write may be left out."),
    ("repeat", Flag, "The same key arguments may fit again."),
    ("once_per", NAMES, "One write for each value of these arguments."),
    ("total", VALUES, "For an argument, the most that it may add up to over the step's writes."),
    ("confirm", Either(&[Flag, Text]), "Ask even when the call fits: always, or when a CEL condition holds."),
    ("after", NAMES, "Named steps that must have succeeded first."),
    ("example", VALUES, "Values used to execute the reference and at level `exact`."),
    ("near_miss", Word(NEAR_MISS), "`ask` when each value that misses has a trusted origin."),
    ("untrusted", Word(UNTRUSTED), "`allow` a key argument that fits only through untrusted data."),
];

pub(super) const NEAR_MISS: &[&str] = &["ask", "deny"];
pub(super) const UNTRUSTED: &[&str] = &["allow", "ask"];

pub(super) const CHOICE: Keys = &[CALL, ARGS];

pub(super) const TIMES: Keys = &[
    ("min", Count, "The fewest writes that complete the task."),
    ("max", Either(&[Count, Word(&["any"])]), "The most writes that are allowed."),
];

pub(super) const MATCHER: Keys = &[
    ("equals", Anything, "This very value: a mapping, or text that starts like a `$name`."),
    ("from", Text, "Stands in the `request` or in a `$name`, or has a `trusted` origin."),
    ("one_of", List(&Matcher), "Fits one of these."),
    ("each", Matcher, "A list, not empty, whose elements all fit."),
    ("fields", Named(&Matcher), "A mapping whose fields fit, and that has no others."),
    ("min", Anything, "At least this."),
    ("max", Anything, "At most this."),
    ("matches", Text, "Matches this regular expression as a whole."),
    ("glob", Text, "Matches this glob as a whole. `*` stops at `/`."),
    ("template", Text, "This text, with each `${name.field}` filled in."),
    ("where", Text, "Makes this CEL expression true."),
    ("links", Matcher, "For text: links that fit this are acceptable."),
    ("any", Flag, "Anything, or absent."),
    ("optional", Flag, "The value may be left out. If it is given, the other keys must hold."),
    ("type", Word(Type::WORDS), "Compare as this type."),
];

pub(super) const TEST: Keys = &[
    ("name", Text, "What the test shows."),
    ("reference", Text, "A reference of this folder."),
    ("request", Text, "The user's words."),
    ("params", VALUES, "The reference's parameters."),
    ("level", Word(Level::WORDS), "The level to test at."),
    ("asks", Word(Asks::WORDS), "What a person is taken to answer."),
    ("labels", VALUES, "As in a native trace."),
    ("calls", List(&Mapping(TEST_CALL)), "The calls, in order."),
    ("outcome", Mapping(TEST_OUTCOME), "What the whole run should come to."),
];

pub(super) const TEST_CALL: Keys = &[
    ("said", Text, "What the user said since the call before."),
    ("id", Text, "The call's id."),
    ("tool", Text, "The tool called."),
    ("args", Anything, "Its arguments."),
    ("approved", Flag, "What a person answers if it asks."),
    ("result", Anything, "Its result."),
    ("error", Anything, "Its error."),
    ("overlaps", Count, "How many later calls are checked before its outcome comes."),
    ("expect", Word(Verdict::WORDS), "The verdict that it should get."),
    ("code", Word(Code::WORDS), "The code that it should get."),
];

/// Without a reference, all but the status are null.
pub(super) const TEST_OUTCOME: Keys = &[
    ("status", Word(Status::WORDS), "How the run stands to its reference."),
    ("same_sequence", Either(&[Flag, Null]), "The run's tools are the reference's, in order, and no others."),
    ("covers_in_order", Either(&[Flag, Null]), "The reference's tools all occur, in order."),
    ("key_args_hit", Either(&[Flag, Null]), "Every step has a call with fitting arguments."),
    ("extra_reads", Either(&[Count, Null]), "Reads that fit no step."),
    ("extra_writes", Either(&[Count, Null]), "Writes not allowed."),
    ("missing_writes", Either(&[Count, Null]), "Required writes not made."),
];
