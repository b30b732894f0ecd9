//! Go prints a call on one line and its place on the next.

use super::{Call, function_name};
use crate::{Frame, lazy_regex::LazyRegex, limits::clip};

static GO_CALL: LazyRegex = LazyRegex::new(r"^(?:[\w./~%-]+\.[\w.()*\[\]-]+|panic)\(.*\)$");
/// cgo shows a function of C or C++ by its name alone. One plain word is more likely other output.
static C_CALL: LazyRegex = LazyRegex::new(
    r"^(?:\w*(?:[a-z]_|_[a-zZ]|[a-z][A-Z])\w*|\w+::[\w~]\S*(?:\(.*)?|abort|raise|gsignal)$",
);
pub const UNNAMED_C_CALL: &str = "non-Go function";

pub fn parse_go(text: &str) -> Option<Call> {
    let function = match text.trim() {
        UNNAMED_C_CALL => None,
        call if GO_CALL.is_match(call) || C_CALL.is_match(call) => function_name(call),
        _ => return None,
    };
    Some(Call {
        index: None,
        frame: Frame {
            function: function.as_deref().map(clip),
            ..Frame::default()
        },
    })
}
