package planfile

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Owner is the terms of one customer.
type Owner struct {
	Kind Kind `json:"kind" validate:"required"`
	// The owner, as its keys name it. Case matters.
	Name string `json:"name" validate:"required"`
	// A plan's name. Saving the owner moves all its keys to that plan.
	Plan string `json:"plan,omitzero"`
	plan.Terms
}

// OwnerOf gives a server's owner as a file has it.
func OwnerOf(stored *catalog.Owner) (Owner, error) {
	o := Owner{Kind: KindOwner, Name: string(stored.Owner), Plan: stored.Plan, Terms: stored.Terms}
	err := o.sortMeta()
	return o, err
}

// Body is the owner as the API takes it.
func (o *Owner) Body() catalog.Owner { return catalog.Owner{Plan: o.Plan, Terms: o.Terms} }

func (o *Owner) decode(source Source) (err error) {
	if err := source.decode(o, plan.DecodeTerms); err != nil {
		return err
	}
	o.Kind, o.Plan = KindOwner, strings.TrimSpace(o.Plan)
	if o.Name, err = wire.Label("name", o.Name); err != nil {
		return err
	}
	if o.Meta, err = catalog.CompactMeta(o.Meta); err != nil {
		return err
	}
	if err := o.Validate(); err != nil {
		return err
	}
	return o.sortMeta()
}

// sortMeta keeps the order of meta's members from counting as a difference.
func (o *Owner) sortMeta() error {
	if len(o.Meta) == 0 {
		return nil
	}
	o.Meta = o.Meta.Clone()
	return o.Meta.Format(jsontext.ReorderRawObjects(true))
}
