package envoy

import (
	"fmt"
	"unicode/utf8"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/headgate-quota/headgate/internal/fault"
)

// decodeRequest also takes strings that are not UTF-8, which protobuf refuses. Envoy copies a client's headers and path
// into a request byte for byte, so any client could otherwise make the call fail.
func decodeRequest(receive func(any) error) (*rls.RateLimitRequest, error) {
	// A message without fields keeps all that it is given as unknown bytes.
	var opaque emptypb.Empty
	if err := receive(&opaque); err != nil {
		return nil, unreadable(status.Convert(err).Message())
	}
	encoded, request := opaque.ProtoReflect().GetUnknown(), &rls.RateLimitRequest{}
	if proto.Unmarshal(encoded, request) == nil {
		return request, nil
	}
	if err := proto.Unmarshal(escapeStrings(encoded, request.ProtoReflect().Descriptor()), request); err != nil {
		return nil, unreadable(err.Error())
	}
	return request, nil
}

func unreadable(cause string) error {
	return fault.New(fault.Invalid, "the request cannot be read: %s", cause)
}

// escapeStrings returns an encoded message with every string in it made valid. It leaves anything malformed as it is.
func escapeStrings(encoded []byte, message protoreflect.MessageDescriptor) (escaped []byte) {
	for len(encoded) > 0 {
		number, wireType, size := protowire.ConsumeField(encoded)
		if size < 0 {
			break
		}
		if field := message.Fields().ByNumber(number); field != nil && wireType == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(encoded)
			value, _ := protowire.ConsumeBytes(encoded[tagSize:])
			escaped = protowire.AppendBytes(append(escaped, encoded[:tagSize]...), escapeField(value, field))
		} else {
			escaped = append(escaped, encoded[:size]...)
		}
		encoded = encoded[size:]
	}
	return append(escaped, encoded...)
}

func escapeField(value []byte, field protoreflect.FieldDescriptor) []byte {
	switch field.Kind() {
	case protoreflect.StringKind:
		return escapeInvalidBytes(value)
	case protoreflect.MessageKind:
		return escapeStrings(value, field.Message())
	default:
		return value
	}
}

// escapeInvalidBytes writes the byte 0xE9 as %E9. Different values stay different, and a path keeps its meaning.
func escapeInvalidBytes(text []byte) (valid []byte) {
	for len(text) > 0 {
		character, size := utf8.DecodeRune(text)
		if character == utf8.RuneError && size == 1 {
			valid = fmt.Appendf(valid, "%%%02X", text[0])
		} else {
			valid = append(valid, text[:size]...)
		}
		text = text[size:]
	}
	return valid
}
