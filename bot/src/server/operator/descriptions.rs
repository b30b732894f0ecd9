//! Each kind of job in plain words, and what those should link to.

use alibi_signatures::SignatureId;

use crate::model::{
    Event, InstallationId, IssueNumber, Job, JobRun, PastIssuesStep, PastRunsStep, Repo,
    ReportedJobRun, Sha, Task, WithdrawalStep,
};

/// What a description links to.
pub enum Subject {
    Nothing,
    /// A path below the repository's page, which is empty for that page itself.
    InRepository(String),
    /// A CI job's own page, or else its commit.
    CiJob(Option<String>, Sha),
    /// The crash's issue, or else the CI job that last showed it. Its title ends the description.
    Crash(SignatureId),
}

pub fn of_job(job: &Job, repos: &[Repo]) -> (String, Subject) {
    let installation = |id: &InstallationId| {
        let repo = repos.iter().find(|repo| repo.installation == *id);
        match repo.and_then(|repo| repo.full_name.split_once('/')) {
            Some((owner, _)) => format!("{owner}’s installation"),
            None => format!("installation {id}"),
        }
    };
    let unlinked = |text: &str| (text.to_owned(), Subject::Nothing);
    match job {
        Job::Repo { task, .. } => of_task(task),
        Job::Scan { ended, .. } => job_run("Read the log of", &ended.job_run),
        Job::ReadArtifacts { console, .. } => {
            job_run("Read the artifacts of", &console.ended.job_run)
        }
        Job::AskTimeout { ended, .. } => job_run("Ask what cancelled", &ended.job_run),
        Job::Installation(id) => {
            unlinked(&format!("List the repositories of {}", installation(id)))
        }
        Job::Resume(id) => unlinked(&format!("Resume the work for {}", installation(id))),
        Job::RecoverDeliveries => unlinked("Ask GitHub for the webhooks that did not arrive"),
        Job::HourlyRound => unlinked("Start the hourly check of all installations"),
    }
}

fn of_task(task: &Task) -> (String, Subject) {
    let crash = |text: &str, id: &SignatureId| (text.to_owned(), Subject::Crash(*id));
    match task {
        Task::Event(event) => of_event(event),
        Task::Record(scanned) => job_run("Record the result of", &scanned.ended.job_run),
        Task::Refresh | Task::Listed(_) => {
            in_repository("Read the repository’s details and settings", "")
        }
        Task::Retire => in_repository("Note that the App was removed from the repository", ""),
        Task::PublishSignature(id) => crash("Open or reopen the issue for", id),
        Task::OpenIssue(id) => crash("Open the requested issue for", id),
        Task::CheckBreakage(id) => crash("See whether the trunk has recovered from", id),
        Task::FindOutcomes(_) => in_repository("Bring the track record up to date", ""),
        Task::PublishIssue(number) => thread("Update issue", *number),
        Task::PublishPull(number) => pull("Write the comment on", *number),
        Task::PublishDigest(_) => in_repository("Update the weekly digest", "/issues"),
        Task::Reply(reply) => match reply.command {
            Some(command) => {
                let (number, comment) = (reply.thread, command.comment);
                let path = format!("/issues/{number}#issuecomment-{comment}");
                in_repository(&format!("Answer a command on #{number}"), &path)
            }
            None => thread("Post a comment on", reply.thread),
        },
        Task::Withdraw(WithdrawalStep::Issue(number)) => {
            thread("Remove a hidden crash’s details from issue", *number)
        }
        Task::Withdraw(WithdrawalStep::Comment(id)) => in_repository(
            &format!("Remove a hidden crash’s details from comment {id}"),
            "",
        ),
        Task::Withdraw(_) => in_repository("Find the texts that describe hidden crashes", ""),
        Task::ReportSettings(_) => in_repository(
            "Report that the settings file is broken",
            "/blob/HEAD/.github/alibi.toml",
        ),
        Task::Rerun(run) => in_repository(
            &format!("Re-run the crashed jobs of workflow run {run}"),
            &format!("/actions/runs/{run}"),
        ),
        Task::DeleteSpareComments { thread: number, .. } => {
            thread("Delete spare copies of Alibi’s comment on", *number)
        }
        Task::CloseSpareIssue { number, .. } => thread("Close the spare issue", *number),
        Task::PastIssues(PastIssuesStep::Thread(it)) => {
            thread("Look for pasted crashes in issue", it.number)
        }
        Task::PastIssues(_) => in_repository("Read the open issues", "/issues"),
        Task::PastRuns(PastRunsStep::Runs { .. }) => {
            in_repository("List the recent workflow runs", "/actions")
        }
        Task::PastRuns(PastRunsStep::Jobs(run)) => in_repository(
            &format!("List the jobs of workflow run {run}"),
            &format!("/actions/runs/{run}"),
        ),
        Task::PastRuns(PastRunsStep::Reverts(_)) => {
            in_repository("Look for reverts among the recent commits", "/commits")
        }
        Task::Sweep => in_repository("Look for issues to close or update", "/issues"),
        Task::Prune(_) => in_repository("Remove old records from the store", ""),
        Task::Clean => in_repository("Clean the log lines that an earlier release stored", ""),
        Task::Reindex => in_repository("Index the crashes that an earlier release stored", ""),
    }
}

fn of_event(event: &Event) -> (String, Subject) {
    let reported = |text, job: &ReportedJobRun| ci_job(text, &job.name, &job.page, &job.commit);
    match event {
        Event::JobStarted { commit, name, .. } => {
            ci_job("Handle the start of", name, &None, commit)
        }
        Event::JobEnded(job) => reported("Handle the end of", job),
        Event::JobCancelled { job, .. } => reported("Handle the cancelling of", job),
        Event::Run(run) => in_repository(
            &format!(
                "Handle a run of the workflow “{}” on {}",
                run.name,
                run.head_sha.short()
            ),
            &format!("/actions/runs/{}", run.id),
        ),
        Event::Pull(it) | Event::Retargeted(it) => pull("Handle a change to", it.number),
        Event::Push(push) => in_repository(
            &format!(
                "Handle the push of {} to {}",
                push.head.short(),
                push.branch
            ),
            &format!("/commit/{}", push.head),
        ),
        Event::Issue { issue, .. } => thread("Handle a change to issue", issue.number),
        Event::IssueMoved { issue, .. } => thread("Handle the transfer of issue", issue.number),
        Event::Comment { issue, comment, .. } => in_repository(
            &format!("Handle a comment on #{}", issue.number),
            &format!("/issues/{}#issuecomment-{}", issue.number, comment.id),
        ),
    }
}

fn in_repository(text: &str, path: &str) -> (String, Subject) {
    (text.to_owned(), Subject::InRepository(path.to_owned()))
}

/// GitHub leads from an issue's address to the pull request of that number.
fn thread(text: &str, number: IssueNumber) -> (String, Subject) {
    let text = format!("{text} #{number}");
    match number.is_imagined() {
        true => (text, Subject::Nothing),
        false => in_repository(&text, &format!("/issues/{number}")),
    }
}

fn pull(text: &str, number: IssueNumber) -> (String, Subject) {
    in_repository(
        &format!("{text} pull request #{number}"),
        &format!("/pull/{number}"),
    )
}

fn job_run(text: &str, run: &JobRun) -> (String, Subject) {
    ci_job(text, &run.job.name, &run.url, &run.commit)
}

fn ci_job(text: &str, name: &str, page: &Option<String>, commit: &Sha) -> (String, Subject) {
    let text = format!("{text} the CI job “{name}” on {}", commit.short());
    (text, Subject::CiJob(page.clone(), commit.clone()))
}
