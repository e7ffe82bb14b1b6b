package database

import (
	"context"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Setting is a fact about the whole installation.
type Setting struct{ Name, Value string }

// SetOnce reports false, and changes nothing, if the setting has a value already.
func SetOnce(tx *gorm.DB, s Setting) (bool, error) {
	result := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&s)
	return result.RowsAffected > 0, result.Error
}

// Remember returns a setting's value, which is the one that the first node to ask proposed.
func (db *DB) Remember(ctx context.Context, name, proposed string) (string, error) {
	s := Setting{Name: name, Value: proposed}
	err := db.Write(ctx, func(tx *gorm.DB) error {
		if _, err := SetOnce(tx, s); err != nil {
			return err
		}
		return tx.Where("name = ?", name).Take(&s).Error
	})
	return s.Value, err
}

// Set stores a setting, in place of any earlier value.
func (db *DB) Set(ctx context.Context, s Setting) error {
	return db.Write(ctx, func(tx *gorm.DB) error { return tx.Clauses(Upsert("name", "", "value")).Create(&s).Error })
}

// Get is empty for a setting that has no value.
func (db *DB) Get(ctx context.Context, name string) (string, error) {
	var s Setting
	err := db.Read(ctx, func(db *gorm.DB) error { return db.Where("name = ?", name).Find(&s).Error })
	return s.Value, err
}
