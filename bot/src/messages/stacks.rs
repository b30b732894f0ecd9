//! The lines to add to a job whose crashes print no stack.

use super::crash::CrashView;
use super::markdown::folded;
use crate::rules;

const HOW_TO: &str = "\
Without a stack, one crash is hard to tell from another. On Linux, Alibi's `alibi-run` prints one, with no debugger \
and no change to the build. For GitHub Actions, copy Alibi's folder `deploy/run/action` to `.github/actions/alibi-run`, \
and replace the test step:

```yaml
- uses: ./.github/actions/alibi-run
  with:
    run: ctest --output-on-failure  # your test command
    repository: OWNER/alibi         # where Alibi's releases are
    again: 3
    finish: true
```

Anywhere else, install it with `cargo install --locked --path deploy/run` in Alibi's sources, and put it before the test command:

```sh
alibi-run --again 3 --finish -- YOUR_TEST_COMMAND
```";

/// Empty unless that would help with one of the crashes.
pub(super) fn how_to_get_a_stack<'a>(views: impl IntoIterator<Item = &'a CrashView>) -> String {
    match views.into_iter().any(CrashView::could_get_a_stack) {
        true => folded("How to get a stack", HOW_TO),
        false => String::new(),
    }
}

impl CrashView {
    pub(super) fn could_get_a_stack(&self) -> bool {
        let platform = self.reproduction.platform.as_deref();
        rules::could_get_a_stack(&self.crash, self.fingerprint.evidence(), platform)
    }
}
