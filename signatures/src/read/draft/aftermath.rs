//! What the log has shown since a report began, as far as it bears on whether that was a crash.

/// Output that is out of order by more cases than this was a child's, and the test survived it.
const MAX_CASES_OUTLIVED: u32 = 3;

/// Something that happened in a report's stream after it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sequel {
    CaseStarted,
    CaseFailed,
    /// The case that the program was said to be dying in has passed.
    OwnCasePassed,
    RunStarted,
    RunEnded,
    /// The runner has ended its whole run, so it tries no test again.
    AttemptsEnded,
    /// Its suite or CI step has ended.
    SuiteEnded,
    /// The shell has traced another command.
    CommandStarted,
    /// Something spoke of stopping the program.
    Stopped,
    /// Any number of tests may have run.
    MarkersSkipped,
}

/// How far the log has moved on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scene {
    Same,
    /// Another case has started, so no later banner is about this crash.
    NextCase,
    /// Its process is over, so only a debugger or an exit code can add to it.
    NextProcess,
    /// Both.
    Elsewhere,
}

/// The run of cases that a report came in.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Run {
    /// If it passes, the death was a child's.
    MayPass,
    /// There is none, or it can no longer pass.
    CannotPass,
}

#[derive(Clone, Debug)]
pub struct Aftermath {
    scene: Scene,
    run: Run,
    /// How many cases passed after the program was said to be dying.
    cases_outlived: u32,
    follows_stop: bool,
    runner_went_on: bool,
    may_be_retried: bool,
}

impl Aftermath {
    pub fn new(is_in_run: bool, follows_stop: bool) -> Self {
        Self {
            scene: Scene::Same,
            run: if is_in_run {
                Run::MayPass
            } else {
                Run::CannotPass
            },
            cases_outlived: 0,
            follows_stop,
            runner_went_on: false,
            may_be_retried: true,
        }
    }

    pub(super) fn observe(&mut self, sequel: Sequel) {
        match sequel {
            Sequel::CaseStarted => self.move_to(Scene::NextCase),
            Sequel::CaseFailed => (self.run, self.runner_went_on) = (Run::CannotPass, true),
            Sequel::OwnCasePassed => self.cases_outlived += 1,
            Sequel::RunStarted => self.run = Run::CannotPass,
            Sequel::RunEnded => self.runner_went_on = true,
            Sequel::SuiteEnded | Sequel::CommandStarted => self.move_to(Scene::NextProcess),
            Sequel::AttemptsEnded => self.may_be_retried = false,
            Sequel::Stopped => self.follows_stop = true,
            Sequel::MarkersSkipped => {
                self.move_to(Scene::NextCase);
                self.run = Run::CannotPass;
            }
        }
    }

    fn move_to(&mut self, next: Scene) {
        let is_first_move = self.scene == Scene::Same || self.scene == next;
        self.scene = if is_first_move {
            next
        } else {
            Scene::Elsewhere
        };
    }

    pub(super) fn scene(&self) -> Scene {
        self.scene
    }

    pub(super) fn may_be_childs(&self) -> bool {
        self.run == Run::MayPass
    }

    pub(super) fn may_be_retried(&self) -> bool {
        self.may_be_retried
    }

    pub(super) fn was_outlived(&self) -> bool {
        self.cases_outlived > 0
    }

    pub(super) fn was_long_outlived(&self) -> bool {
        self.cases_outlived > MAX_CASES_OUTLIVED
    }

    /// A program that was told to stop has a handler, and perhaps `abort`, on its stack too.
    pub(super) fn lets_stack_prove_death(&self) -> bool {
        !self.follows_stop
    }

    /// A runner that goes on has only printed a signal's name, and an ordinary failure's stack.
    pub(super) fn lets_stack_prove_signal(&self) -> bool {
        !self.runner_went_on
    }
}
