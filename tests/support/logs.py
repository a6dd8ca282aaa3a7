from modelyard.cluster.log.reader import Reader


def whole_log(workload):
    reader = Reader(workload.pk)
    return reader.read(0, reader.size).decode()
