import pytest
from tritonclient.grpc import service_pb2

from modelyard_serving.protocols import grpc_messages

EXCHANGED = [name for name in grpc_messages.MESSAGES if name.endswith(("Request", "Response"))]


def assert_same_on_the_wire(ours, theirs):
    for field in ours.fields:
        other = theirs.fields_by_number[field.number]
        assert (field.name, field.type, field.is_repeated) == (other.name, other.type, other.is_repeated)
        assert bool(field.containing_oneof) == bool(other.containing_oneof)
        if field.message_type:
            assert_same_on_the_wire(field.message_type, other.message_type)
        if field.enum_type:
            assert [(v.name, v.number) for v in field.enum_type.values] == [
                (v.name, v.number) for v in other.enum_type.values
            ]


@pytest.mark.parametrize("name", EXCHANGED)
def test_a_message_has_tritons_fields(name):
    assert_same_on_the_wire(getattr(grpc_messages, name).DESCRIPTOR, getattr(service_pb2, name).DESCRIPTOR)


def test_the_address_is_read_from_any_request_about_a_model():
    infer = service_pb2.ModelInferRequest(model_name="m", model_version="2", raw_input_contents=[b"\xff" * 99])
    for request in (infer, service_pb2.ModelMetadataRequest(name="m", version="2")):
        address = grpc_messages.ModelAddress.FromString(request.SerializeToString())
        assert (address.name, address.version) == ("m", "2")
