//! Issues, and the conversation that they and pull requests have in common.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use serde_json::{Value, json};

use super::{BOT, CommentId, Number, Pull, Repo, RepoId, Sha};

static CLOSING_KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)").expect("bad pattern")
});

/// An issue or a pull request.
#[derive(Clone, Debug)]
pub struct Thread {
    pub id: u64,
    pub number: Number,
    pub author: String,
    pub title: String,
    pub body: String,
    pub labels: BTreeSet<String>,
    /// Who has added which label, in order.
    pub labellings: Vec<(String, String)>,
    pub assignees: BTreeSet<String>,
    pub comments: Vec<Comment>,
    pub locked: bool,
    pub closing: Option<Closing>,
    pub was_reopened: bool,
    /// Those that a reopening has undone.
    pub past_closings: Vec<Closing>,
    pub fate: Fate,
    pub pull: Option<Pull>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Thread {
    pub fn is_open(&self) -> bool {
        self.closing.is_none()
    }

    pub fn close_reason(&self) -> Option<CloseReason> {
        self.closing.as_ref().map(|closing| closing.reason)
    }

    pub fn comments_by_bot(&self) -> impl Iterator<Item = &Comment> {
        self.comments.iter().filter(|it| it.author == BOT)
    }
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: CommentId,
    pub author: String,
    pub body: String,
    pub reactions: Vec<Reaction>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Reaction {
    pub id: u64,
    pub content: String,
}

#[derive(Clone, Debug)]
pub struct Closing {
    pub by: String,
    pub at: Timestamp,
    pub reason: CloseReason,
    pub closer: Closer,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CloseReason {
    Completed,
    NotPlanned,
    Duplicate(Option<Number>),
}

/// What closed an issue.
#[derive(Clone, Debug)]
pub enum Closer {
    Hand,
    Commit(Sha),
    Pull(Number),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Present,
    Deleted,
    Transferred { repo: RepoId, number: Number },
}

impl Repo {
    pub fn thread(&self, number: Number) -> &Thread {
        &self.threads[&number]
    }

    pub fn thread_mut(&mut self, number: Number) -> &mut Thread {
        self.threads.get_mut(&number).expect("no such thread")
    }

    /// The issues and pull requests that can still be seen here, oldest first.
    pub fn present_threads(&self) -> impl DoubleEndedIterator<Item = &Thread> {
        self.threads.values().filter(|it| it.fate == Fate::Present)
    }

    pub fn open_issue(&mut self, author: &str, title: &str, body: &str) -> Number {
        self.open_issue_with(author, title, body, |_| {})
    }

    /// Opens an issue that has labels or assignees from the start.
    pub fn open_issue_with(
        &mut self,
        author: &str,
        title: &str,
        body: &str,
        prepare: impl FnOnce(&mut Thread),
    ) -> Number {
        let number = self.new_thread(author, title, body);
        prepare(self.thread_mut(number));
        self.announce_thread(number, author, json!({"action": "opened"}));
        number
    }

    pub fn edit(&mut self, number: Number, by: &str, title: Option<&str>, body: Option<&str>) {
        let thread = self.thread_mut(number);
        let mut changes = json!({});
        if let Some(title) = title {
            changes["title"] = json!({"from": std::mem::replace(&mut thread.title, title.into())});
        }
        if let Some(body) = body {
            changes["body"] = json!({"from": std::mem::replace(&mut thread.body, body.into())});
        }
        self.announce_thread(number, by, json!({"action": "edited", "changes": changes}));
    }

    pub fn close(&mut self, number: Number, by: &str, reason: CloseReason, closer: Closer) {
        let closing = Closing {
            by: by.into(),
            at: self.site.now(),
            reason,
            closer,
        };
        self.thread_mut(number).closing = Some(closing);
        self.announce_thread(number, by, json!({"action": "closed"}));
    }

    pub fn reopen(&mut self, number: Number, by: &str) {
        let thread = self.thread_mut(number);
        thread.past_closings.extend(thread.closing.take());
        thread.was_reopened = true;
        self.announce_thread(number, by, json!({"action": "reopened"}));
    }

    pub fn lock(&mut self, number: Number, by: &str) {
        self.thread_mut(number).locked = true;
        self.announce_thread(number, by, json!({"action": "locked"}));
    }

    pub fn label(&mut self, number: Number, by: &str, label: &str) {
        self.labels.insert(label.into());
        if self.thread_mut(number).labels.insert(label.into()) {
            self.thread_mut(number)
                .labellings
                .push((by.into(), label.into()));
            let change = json!({"action": "labeled", "label": {"name": label}});
            self.announce_thread(number, by, change);
        }
    }

    pub fn unlabel(&mut self, number: Number, by: &str, label: &str) {
        if self.thread_mut(number).labels.remove(label) {
            let change = json!({"action": "unlabeled", "label": {"name": label}});
            self.announce_thread(number, by, change);
        }
    }

    pub fn assign(&mut self, number: Number, by: &str, login: &str) {
        if self.thread_mut(number).assignees.insert(login.into()) {
            let change = json!({"action": "assigned", "assignee": self.site.user_json(login)});
            self.announce_thread(number, by, change);
        }
    }

    pub fn unassign(&mut self, number: Number, by: &str, login: &str) {
        if self.thread_mut(number).assignees.remove(login) {
            let change = json!({"action": "unassigned", "assignee": self.site.user_json(login)});
            self.announce_thread(number, by, change);
        }
    }

    pub fn delete_issue(&mut self, number: Number, by: &str) {
        self.thread_mut(number).fate = Fate::Deleted;
        self.announce_thread(number, by, json!({"action": "deleted"}));
    }

    pub fn comment(&mut self, number: Number, author: &str, body: &str) -> CommentId {
        let comment = Comment {
            id: CommentId(self.site.next_id()),
            author: author.into(),
            body: body.into(),
            reactions: Vec::new(),
            created_at: self.site.now(),
            updated_at: self.site.now(),
        };
        self.thread_mut(number).comments.push(comment.clone());
        self.announce_comment(number, &comment, json!({"action": "created"}));
        comment.id
    }

    /// A comment, and the thread that it is in.
    pub fn find_comment(&self, id: CommentId) -> Option<(&Thread, &Comment)> {
        self.present_threads().find_map(|thread| {
            let comment = thread.comments.iter().find(|comment| comment.id == id)?;
            Some((thread, comment))
        })
    }

    pub fn comment_mut(&mut self, id: CommentId) -> &mut Comment {
        (self.threads.values_mut())
            .flat_map(|thread| &mut thread.comments)
            .find(|comment| comment.id == id)
            .expect("no such comment")
    }

    pub fn edit_comment(&mut self, id: CommentId, body: &str) {
        let now = self.site.now();
        let comment = self.comment_mut(id);
        let old = std::mem::replace(&mut comment.body, body.into());
        comment.updated_at = now;
        let (thread, comment) = self.find_comment(id).expect("no such comment");
        let change = json!({"action": "edited", "changes": {"body": {"from": old}}});
        self.announce_comment(thread.number, &comment.clone(), change);
    }

    pub fn delete_comment(&mut self, id: CommentId) {
        let (thread, comment) = self.find_comment(id).expect("no such comment");
        let (number, comment) = (thread.number, comment.clone());
        self.thread_mut(number).comments.retain(|it| it.id != id);
        self.announce_comment(number, &comment, json!({"action": "deleted"}));
        self.deleted_comments.push((number, comment));
    }

    pub(super) fn close_fixed_issues(&mut self, text: &str, by: &str, closer: &Closer) {
        let numbers = (CLOSING_KEYWORD.captures_iter(text)).filter_map(|it| it[1].parse().ok());
        for number in numbers.map(Number) {
            if self.threads.get(&number).is_some_and(Thread::is_open) {
                self.close(number, by, CloseReason::Completed, closer.clone());
            }
        }
    }

    pub(super) fn receive_issue(&mut self, mut thread: Thread) -> Number {
        let (number, author) = (self.next_number(), thread.author.clone());
        thread.number = number;
        thread.id = self.site.next_id();
        for comment in &mut thread.comments {
            comment.id = CommentId(self.site.next_id());
        }
        self.threads.insert(number, thread);
        self.announce_thread(number, &author, json!({"action": "opened"}));
        number
    }

    pub(super) fn give_up_issue(&mut self, number: Number, fate: Fate, changes: Value) {
        self.thread_mut(number).fate = fate;
        let change = json!({"action": "transferred", "changes": changes});
        self.announce_thread(number, &self.owner.clone(), change);
    }

    pub(super) fn new_thread(&mut self, author: &str, title: &str, body: &str) -> Number {
        let number = self.next_number();
        let thread = Thread {
            id: self.site.next_id(),
            number,
            author: author.into(),
            title: title.into(),
            body: body.into(),
            labels: BTreeSet::new(),
            labellings: Vec::new(),
            assignees: BTreeSet::new(),
            comments: Vec::new(),
            locked: false,
            closing: None,
            was_reopened: false,
            past_closings: Vec::new(),
            fate: Fate::Present,
            pull: None,
            created_at: self.site.now(),
            updated_at: self.site.now(),
        };
        self.threads.insert(number, thread);
        number
    }

    pub(super) fn announce_thread(&mut self, number: Number, by: &str, mut change: Value) {
        self.thread_mut(number).updated_at = self.site.now();
        let thread = self.thread(number);
        if let Some(pull) = &thread.pull {
            change["number"] = json!(number);
            change["pull_request"] = self.pull_json(thread, pull);
            self.announce("pull_request", by, change);
        } else {
            change["issue"] = self.issue_json(thread);
            self.announce("issues", by, change);
        }
    }

    fn announce_comment(&mut self, number: Number, comment: &Comment, mut change: Value) {
        self.thread_mut(number).updated_at = self.site.now();
        change["issue"] = self.issue_json(self.thread(number));
        change["comment"] = self.comment_json(number, comment);
        self.announce("issue_comment", &comment.author, change);
    }

    fn next_number(&self) -> Number {
        Number(self.threads.len() as u64 + 1)
    }
}
