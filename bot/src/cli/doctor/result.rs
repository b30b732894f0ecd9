//! What one of the doctor's checks found, and how to mend it.

#[derive(Debug)]
pub struct CheckResult {
    pub subject: &'static str,
    pub health: Health,
    pub text: String,
    pub mend: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Good,
    /// Alibi works, or may, but someone should look.
    Doubtful,
    Faulty,
}

impl CheckResult {
    pub fn good(subject: &'static str, text: impl Into<String>) -> Self {
        Self {
            subject,
            health: Health::Good,
            text: text.into(),
            mend: None,
        }
    }

    pub fn doubtful(subject: &'static str, text: impl Into<String>) -> Self {
        Self {
            health: Health::Doubtful,
            ..Self::good(subject, text)
        }
    }

    pub fn faulty(subject: &'static str, text: impl Into<String>) -> Self {
        Self {
            health: Health::Faulty,
            ..Self::good(subject, text)
        }
    }

    pub fn unchecked(subject: &'static str, error: impl std::fmt::Display) -> Self {
        Self::faulty(subject, format!("could not be checked: {error}")).mend("Try again shortly.")
    }

    pub fn mend(mut self, mend: impl Into<String>) -> Self {
        self.mend = Some(mend.into());
        self
    }
}
