//! The packages outside the recording that link a change. Nothing is known of their tests.

use super::change_impact::{ChangeImpact, ImpactTarget};
use super::context::ImpactContext;
use crate::gotool::graph::PackageNode;

pub(super) fn links_change(
    context: &ImpactContext<'_>,
    package: &PackageNode,
    effects: &[ChangeImpact<'_>],
) -> bool {
    let linked = context.graph.linked(&package.import_path);
    let mut targets = effects.iter().map(|effect| &effect.target);
    targets.any(|target| reaches(target, package, &linked))
}

fn reaches(target: &ImpactTarget<'_>, own: &PackageNode, linked: &[&PackageNode]) -> bool {
    let is_linked = |package: &PackageNode| linked.iter().any(|&it| std::ptr::eq(it, package));
    match target {
        ImpactTarget::Everything => true,
        ImpactTarget::Code { blocks, .. } => is_linked(blocks.package),
        ImpactTarget::Name(changed) if changed.is_in_tests => std::ptr::eq(changed.package, own),
        ImpactTarget::Name(changed) => is_linked(changed.package),
        ImpactTarget::Test { package, .. } | ImpactTarget::OwnTests(package) => {
            std::ptr::eq(*package, own)
        }
        ImpactTarget::Dependants(package) | ImpactTarget::Build(package) => is_linked(package),
        ImpactTarget::Openers { otherwise, .. } => {
            otherwise.iter().any(|target| reaches(target, own, linked))
        }
        ImpactTarget::Readers(_) => false,
    }
}
