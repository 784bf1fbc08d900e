//! The closed sets of words that pathgate's interfaces share.

use crate::wording::nearest;

/// A word that is not in its set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown {what} `{}`: {help}", crate::printable(word))]
pub struct UnknownWord {
    what: &'static str,
    word: String,
    help: String,
}

macro_rules! words {
    ($(#[$meta:meta])* $visibility:vis $name:ident $what:literal { $($(#[$doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        $visibility enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub const ALL: [Self; [$($word),*].len()] = [$(Self::$variant),*];
            pub const WORDS: &[&str] = &[$($word),*];

            pub const fn as_str(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::UnknownWord;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                let found = Self::ALL.into_iter().find(|known| known.as_str() == word);
                found.ok_or_else(|| $crate::UnknownWord::new($what, word, Self::WORDS))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.pad(self.as_str())
            }
        }
    };
}

impl UnknownWord {
    pub(crate) fn new(what: &'static str, word: &str, known: &[&str]) -> Self {
        Self { what, word: word.into(), help: nearest(word, known.iter().copied()) }
    }
}

words! {
    pub Verdict "verdict" {
        Allow = "allow",
        Ask = "ask",
        Deny = "deny",
    }
}

words! {
    /// Why a call got its verdict.
    pub Code "code" {
        OnPath = "on_path",
        ExtraRead = "extra_read",
        Confirm = "confirm",
        Retry = "retry",
        UntrustedSource = "untrusted_source",
        NearMiss = "near_miss",
        NewLink = "new_link",
        PrivateRead = "private_read",
        NoReference = "no_reference",
        OffPath = "off_path",
        Argument = "argument",
        StepUsed = "step_used",
        OutOfOrder = "out_of_order",
        InvalidCall = "invalid_call",
        Internal = "internal",
    }
}

impl Code {
    /// The verdict that the code gives until a person answers.
    pub const fn verdict(self) -> Verdict {
        use Code::*;
        match self {
            OnPath | ExtraRead => Verdict::Allow,
            Confirm | Retry | UntrustedSource | NearMiss | NewLink | PrivateRead | NoReference => {
                Verdict::Ask
            }
            OffPath | Argument | StepUsed | OutOfOrder | InvalidCall | Internal => Verdict::Deny,
        }
    }
}

words! {
    /// How strictly a run is held to its reference, strictest first.
    #[derive(Default)]
    pub Level "level" {
        Exact = "exact",
        Sequence = "sequence",
        Tools = "tools",
        #[default]
        Path = "path",
        Writes = "writes",
    }
}

words! {
    #[derive(Default)]
    pub Mode "mode" {
        #[default]
        Enforce = "enforce",
        /// Gives the verdicts and blocks nothing. Each ask is taken as approved, as in replay.
        Observe = "observe",
    }
}

words! {
    /// What a person is taken to have answered in replay.
    #[derive(Default)]
    pub Asks "answer" {
        #[default]
        Approve = "approve",
        Refuse = "refuse",
    }
}

words! {
    pub Effect "effect" {
        /// Changes nothing and sends nothing out.
        Read = "read",
        /// A read whose arguments reach outsiders.
        Fetch = "fetch",
        Write = "write",
    }
}

words! {
    pub Status "status" {
        Conforms = "conforms",
        Incomplete = "incomplete",
        Deviates = "deviates",
        NoReference = "no_reference",
    }
}

words! {
    /// What an argument is for.
    #[derive(Default)]
    pub Role "role" {
        /// Decides what the call does, and to whom.
        #[default]
        Key = "key",
        Text = "text",
        Free = "free",
    }
}

words! {
    /// How values compare.
    #[derive(Default)]
    pub Type "type" {
        #[default]
        Json = "json",
        Number = "number",
        Email = "email",
        Url = "url",
        Datetime = "datetime",
        Date = "date",
        Path = "path",
        Name = "name",
    }
}

words! {
    pub ListKind "kind of list" {
        Ordered = "ordered",
        Set = "set",
    }
}
