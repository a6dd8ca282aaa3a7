from modelyard_training.jobs.services.specs import Spec, spec_from, spec_of
from modelyard_training.jobs.services.submitting import KIND, repeat, submit_spec

__all__ = ["KIND", "Spec", "repeat", "spec_from", "spec_of", "submit_spec"]
