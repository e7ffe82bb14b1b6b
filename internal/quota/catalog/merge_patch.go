package catalog

import "github.com/headgate-quota/headgate/internal/wire"

// mergePatch follows RFC 7396. It decodes only objects, so numbers and lists in meta stay exactly as they were sent.
func mergePatch(target, patch wire.Raw) (_ wire.Raw, err error) {
	if patch.Kind() != '{' {
		return patch, nil
	}
	members := membersOf(target)
	for name, value := range membersOf(patch) {
		if value.Kind() == 'n' {
			delete(members, name)
		} else if members[name], err = mergePatch(members[name], value); err != nil {
			return nil, err
		}
	}
	return wire.Encode(members)
}

// membersOf is empty for anything but an object.
func membersOf(value wire.Raw) map[string]wire.Raw {
	members := map[string]wire.Raw{}
	if value.Kind() == '{' {
		wire.Skim(value, &members)
	}
	return members
}
