package catalog

import (
	"context"
	"database/sql"
	"reflect"

	"gorm.io/gorm/schema"

	"github.com/headgate-quota/headgate/internal/wire"
)

// jsonColumn keeps a map or a slice as JSON, and an empty one as empty text. GORM's own serializer escapes HTML, so
// what it stored would be larger than what was measured.
type jsonColumn struct{}

func init() { schema.RegisterSerializer("wire", jsonColumn{}) }

func (jsonColumn) Scan(ctx context.Context, field *schema.Field, row reflect.Value, stored any) error {
	var text sql.NullString
	if err := text.Scan(stored); err != nil || text.String == "" {
		return err
	}
	return decodeStored(text.String, field.ReflectValueOf(ctx, row).Addr().Interface())
}

func (jsonColumn) Value(_ context.Context, _ *schema.Field, _ reflect.Value, value any) (any, error) {
	return columnText(value), nil
}

func columnText(value any) string {
	if reflect.ValueOf(value).Len() == 0 {
		return ""
	}
	text, _ := wire.Encode(value) // it was decoded from JSON
	return string(text)
}
