//! What follows from a repository's settings.

use alibi_config::RepoSettings;
use alibi_signatures::Frame;

/// The labels and assignees of a new issue.
pub struct Routing {
    pub labels: Vec<String>,
    pub assignees: Vec<String>,
}

/// Applies the routes that match the innermost of the `frames` that any route matches.
pub fn route_issue<'a>(
    settings: &RepoSettings,
    mut frames: impl Iterator<Item = &'a Frame>,
) -> Routing {
    let innermost = frames.find(|frame| settings.routes.iter().any(|route| route.matches(frame)));
    let routes =
        || (settings.routes.iter()).filter(|route| innermost.is_some_and(|it| route.matches(it)));
    let labels = settings
        .labels
        .iter()
        .chain(routes().flat_map(|route| &route.labels));
    Routing {
        labels: labels.cloned().collect(),
        assignees: routes()
            .flat_map(|route| &route.assignees)
            .cloned()
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::examples::frame_in;

    #[test]
    fn the_innermost_frame_with_a_route_decides() {
        let settings = RepoSettings::parse(
            "labels = ['crash']
            route = [{ paths = ['io'], labels = ['io'] }, { paths = ['gpu'], labels = ['gpu'] }]",
        );
        let frames = ["util/a.cc", "gpu/b.cc", "io/c.cc"].map(frame_in);
        let routing = route_issue(&settings.unwrap(), frames.iter());
        assert_eq!(routing.labels, ["crash", "gpu"]);
    }
}
