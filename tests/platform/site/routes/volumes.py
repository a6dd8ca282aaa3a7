FOR_ADMINS = {"GET /nodes/{node_id}/folders"}
FOR_PROJECT_ADMINS = {"DELETE /projects/{project_id}/shared"}

_OF_A_FILE = ("file", "file/view", "files/download")
FOR_ITS_OWNER = {f"GET /notebooks/{{notebook_id}}/{route}" for route in ("files", *_OF_A_FILE)}
NOT_READY = {
    f"GET {folder}/{route}"
    for folder in ("/projects/{project_id}/shared", "/notebooks/{notebook_id}")
    for route in _OF_A_FILE
}
