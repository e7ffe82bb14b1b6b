package delivery

import (
	"context"
	"slices"

	"github.com/headgate-quota/headgate/internal/wire"
)

// Comparison is what an edit would change.
type Comparison struct {
	// The fields whose value would change, in alphabetical order.
	Differs []string `json:"differs" validate:"required" enums:"name,routing_key,secret,statements,to,url"`
} // @name ChannelComparison

// CompareChannel tries an edit and saves nothing. It is how a caller finds drift in values that are never shown.
func (s *Service) CompareChannel(ctx context.Context, asked wire.Edit, fields ChannelFields) (Comparison, error) {
	present, err := s.readChannel(ctx, asked.TenantID, asked.ID)
	if err != nil {
		return Comparison{}, err
	}
	edited := *present
	if err := s.apply(&edited, fields); err != nil {
		return Comparison{}, err
	}
	differs := []string{}
	for name, same := range map[string]bool{
		"name":          edited.Name == present.Name,
		"statements":    edited.Statements == present.Statements,
		urlField:        edited.Target.URL == present.Target.URL,
		secretField:     edited.Target.Secret == present.Target.Secret,
		routingKeyField: edited.Target.RoutingKey == present.Target.RoutingKey,
		toField:         slices.Equal(edited.Target.To, present.Target.To),
	} {
		if !same {
			differs = append(differs, name)
		}
	}
	slices.Sort(differs)
	return Comparison{Differs: differs}, nil
}
