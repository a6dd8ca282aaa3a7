from modelyard.cluster.kinds import Kind


class Script(Kind):
    module = "tests.platform.cluster.programs"

    def stage(self, workload, inputs):
        (inputs / "program.py").write_text(workload.name)


class Server(Script):
    serves = True


class Session(Server):
    personal = True


class Unstageable(Script):
    def stage(self, workload, inputs):
        raise OSError("the disk is full")
