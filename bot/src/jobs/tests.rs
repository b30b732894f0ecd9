//! Jobs as format 1 stores them. A queue from a released version must run, and keep its keys.

use serde_json::{Value, json};

use crate::model::Job;
use crate::store::queue::Work;

const AT: &str = "2030-06-15T12:00:00Z";

fn assert_stays(key: &str, stored: Value) {
    let job: Job = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!((job.spec().key.as_str(), json!(job)), (key, stored));
}

fn assert_task_stays(key: &str, task: Value) {
    let job = json!({"repo": {"home": {"installation": 1, "repo": 7}, "task": task}});
    assert_stays(&format!("repo 7 {key}"), job);
}

#[test]
fn a_job_run_keeps_its_stored_form_at_each_stage() {
    let reported = json!({
        "id": "job 5", "name": "linux", "commit": "abcdef1", "passed": false, "page": null,
        "started_at": AT, "completed_at": AT, "source": {"actions": {"run": 4, "job": 5}},
    });
    let key = "event 7aac4f78b5d9e9530b05feba01512eb8";
    assert_task_stays(key, json!({"event": {"job_ended": reported}}));

    let ended = json!({
        "execution": {
            "id": "job 5", "series": {"workflow": 3, "name": "linux"}, "commit": "abcdef1",
            "url": null, "actions": [4, 5], "event": "push",
            "began": AT, "checked_out_at": AT, "started_at": AT, "completed_at": AT,
        },
        "claim": {"trunk": "master"}, "log": {"actions": 5}, "run": null, "stated_branch": null,
        "timing": "historical",
    });
    let scan = json!({"inspect": {"home": {"installation": 1, "repo": 7}, "inspection": ended}});
    assert_stays("repo 7 inspect past job 5", scan);

    let scanned = json!({
        "inspection": ended, "crashes": [], "failed_tests": [], "gap": "expired",
        "stated_checkout": null,
    });
    assert_task_stays("record past job 5", json!({"record": scanned}));
}

#[test]
fn the_other_tasks_keep_their_stored_form() {
    let command = json!({"comment": 9, "succeeded": true});
    let reply = json!({"thread": 2, "text": null, "after": AT, "command": command});
    assert_task_stays("remark to 9", json!({"remark": reply}));
    assert_task_stays(
        "import issues",
        json!({"import": {"issues": "issues?page=2"}}),
    );
    let thread = json!({"number": 2, "author": "reporter-a", "created_at": AT});
    assert_task_stays("import thread 2", json!({"import": {"thread": thread}}));
    let runs = json!({"runs": {"branch": "master", "page": null}});
    assert_task_stays("history runs master", json!({"history": runs}));
    assert_task_stays("history jobs 4", json!({"history": {"jobs": 4}}));
    assert_task_stays("history reverts", json!({"history": {"reverts": null}}));
    let spare = json!({"number": 2, "marker": "m"});
    assert_task_stays("fold issue 2", json!({"fold_issue": spare}));
    let broken = json!({"line": 2, "message": "unknown setting"});
    assert_task_stays("report settings", json!({"report_settings": broken}));
}
