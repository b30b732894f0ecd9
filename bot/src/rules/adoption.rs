//! Which person's issue tracks a signature: of the open ones in which its crash is pasted, a
//! maintainer's, and then the oldest.

use jiff::Timestamp;

use crate::model::{Issue, IssueKind, IssueNumber, IssueState, Paste, PastedIn, Signature, github};

/// GitHub's own labels for an issue that is about to be closed.
const DISMISSALS: [&str; 3] = ["duplicate", "invalid", "wontfix"];

/// Whether a crash that is pasted in this text can make its issue a tracker. An issue of Alibi's is
/// about one bug, whatever else people paste under it.
pub fn paste_may_adopt(text: PastedIn, stored: Option<&Issue>) -> bool {
    text == PastedIn::Body || stored.is_none_or(|it| it.kind == IssueKind::Adopted)
}

/// Whether the issue `candidate`, which has held the crash since `pasted_at`, takes the signature
/// from its `current` issue, unless the two are rivals.
pub fn should_adopt(
    signature: &Signature,
    current: Option<&Issue>,
    candidate: IssueNumber,
    pasted_at: Timestamp,
) -> bool {
    match current {
        None => signature.tracker.is_none(),
        Some(current) if current.state == IssueState::Gone => true,
        Some(current) if signature.linked_by.is_some() || candidate >= current.number => false,
        Some(current) if current.kind == IssueKind::Adopted => false,
        // Alibi would not have opened its own, had the news of this paste come in time.
        Some(current) => current.is_open() && pasted_at < current.created_at,
    }
}

/// Whether [`adoption_rank`] decides between the signature's issue and the `candidate`.
pub fn are_rivals(signature: &Signature, current: &Issue, candidate: IssueNumber) -> bool {
    signature.linked_by.is_none() && is_open_to_adoption(current) && current.number != candidate
}

/// The lowest tracks the crash.
pub fn adoption_rank(number: IssueNumber, is_a_maintainers: bool) -> (bool, IssueNumber) {
    (!is_a_maintainers, number)
}

/// Whether a maintainer has labelled an issue to take it on. Only they can label another person's,
/// but its template labels it in the author's name, and bots label everything.
pub fn is_labelled_by_maintainer(author: &str, labellings: &[github::Labelling]) -> bool {
    let dismisses = |it: &github::Labelling| {
        let label = it.label.name.to_lowercase();
        DISMISSALS.iter().any(|word| label.contains(word))
    };
    let is_a_maintainers = |it: &github::Labelling| {
        !it.actor.is_bot() && !it.actor.login.is_empty() && it.actor.login != author
    };
    labellings.iter().any(is_a_maintainers) && !labellings.iter().any(dismisses)
}

/// Whether a stored issue can take on a signature that has lost its own.
pub fn is_open_to_adoption(issue: &Issue) -> bool {
    issue.kind == IssueKind::Adopted && issue.is_open()
}

/// Whether an issue loses a signature because none of the `pastes` left in it has the crash.
pub fn is_no_longer_pasted(signature: &Signature, issue: &Issue, pastes: &[Paste]) -> bool {
    signature.linked_by.is_none()
        && is_open_to_adoption(issue)
        && pastes.iter().all(|it| it.first_of(signature).is_none())
}

/// Whether a person closed their own issue as not planned or as a duplicate. Unless they are a
/// maintainer, that only withdraws the issue: it neither dismisses the crash nor merges it.
pub fn is_dismissed_by_author(issue: &Issue, shown: &github::Issue) -> bool {
    issue.kind == IssueKind::Adopted
        && matches!(issue.state, IssueState::NotPlanned | IssueState::Duplicate)
        && (shown.closed_by.as_ref()).is_some_and(|it| it.login == issue.author)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::IssueKind::{Adopted, Own};
    use crate::model::{CommentId, Tracker};
    use crate::rules::examples::{
        closed_by, completed, days_ago, issue, now, paste, signature, tracked_in,
    };

    /// Whether the candidate takes the signature from issue 7, which was opened five days ago.
    fn takes_from(current: &Issue, candidate: u64, pasted_days_ago: i64) -> bool {
        let signature = tracked_in(current);
        should_adopt(
            &signature,
            Some(current),
            IssueNumber(candidate),
            days_ago(pasted_days_ago),
        )
    }

    #[test]
    fn an_untracked_signature_is_adopted_but_not_one_tracked_upstream() {
        let mut signature = signature(1);
        assert!(should_adopt(&signature, None, IssueNumber(3), now()));
        signature.tracker = Some(Tracker::Elsewhere {
            repo: "acme/core".to_owned(),
            number: IssueNumber(9),
        });
        assert!(!should_adopt(&signature, None, IssueNumber(3), now()));
    }

    #[test]
    fn of_two_open_issues_a_maintainers_wins_and_then_the_older() {
        let are_rivals = |it: Issue| are_rivals(&tracked_in(&it), &it, IssueNumber(3));
        assert!(are_rivals(issue(7, Adopted)));
        assert!(!are_rivals(completed(Adopted, None)));
        assert!(!takes_from(&completed(Adopted, None), 3, 9));

        let rank = |number, is_a_maintainers| adoption_rank(IssueNumber(number), is_a_maintainers);
        assert!(rank(7, true) < rank(3, false) && rank(3, false) < rank(7, false));
    }

    #[test]
    fn alibis_own_issue_yields_only_to_a_paste_from_before_it() {
        assert!(takes_from(&issue(7, Own), 3, 6));
        assert!(!takes_from(&issue(7, Own), 3, 4));
    }

    #[test]
    fn a_maintainers_link_stands_until_its_issue_is_gone() {
        let mut current = issue(7, Adopted);
        let mut signature = tracked_in(&current);
        signature.linked_by = Some("maintainer-a".to_owned());
        assert!(!should_adopt(
            &signature,
            Some(&current),
            IssueNumber(3),
            now()
        ));
        current.state = IssueState::Gone;
        assert!(should_adopt(
            &signature,
            Some(&current),
            IssueNumber(8),
            now()
        ));
    }

    #[test]
    fn a_comment_under_alibis_issue_adopts_nothing() {
        let comment = PastedIn::Comment(CommentId(1));
        assert!(paste_may_adopt(comment, None));
        assert!(paste_may_adopt(comment, Some(&issue(7, Adopted))));
        assert!(!paste_may_adopt(comment, Some(&issue(7, Own))));
        assert!(paste_may_adopt(PastedIn::Body, Some(&issue(7, Own))));
    }

    #[test]
    fn a_persons_issue_lets_go_when_its_last_paste_is_edited_away() {
        let mut signature = signature(1);
        assert!(!is_no_longer_pasted(
            &signature,
            &issue(7, Adopted),
            &[paste(2), paste(1)]
        ));
        assert!(is_no_longer_pasted(
            &signature,
            &issue(7, Adopted),
            &[paste(2)]
        ));
        assert!(!is_no_longer_pasted(&signature, &issue(7, Own), &[]));
        signature.linked_by = Some("maintainer-a".to_owned());
        assert!(!is_no_longer_pasted(&signature, &issue(7, Adopted), &[]));
    }

    #[test]
    fn only_the_author_can_withdraw_an_issue() {
        let dismissed = Issue {
            state: IssueState::NotPlanned,
            ..issue(7, Adopted)
        };
        assert!(is_dismissed_by_author(
            &dismissed,
            &closed_by(&dismissed.author)
        ));
        assert!(!is_dismissed_by_author(
            &dismissed,
            &closed_by("maintainer-a")
        ));
        assert!(!is_dismissed_by_author(
            &completed(Adopted, None),
            &closed_by(&dismissed.author)
        ));
    }
}
