-- The rows that the first release wrote for two teams. Everything in them was made for this test.
INSERT INTO settings (name, value) VALUES
    ('signing_key', 'R2ZAELWCNFRNOJHKSSNQAR7NNR6ZOFHA43ED36DPXSEYM3USL4U4'),
    ('first_tenant', 'ten_01a2c2b7cebd7b67848e0fbda686798a');
INSERT INTO tenants (id, name, created_at) VALUES
    ('ten_01a2c2b7cebd7b67848e0fbda686798a', 'Acme', '2026-12-29 16:52:35.645748+00:00'),
    ('ten_01a2c2b7cfa177a2904c9b9659de5af3', 'Globex', '2026-12-29 16:52:35.873502+00:00');
INSERT INTO members (id, tenant_id, email, password_hash, role, created_at) VALUES
    ('mem_01a2c2b7cebe752cb8587ceab6abb9c5', 'ten_01a2c2b7cebd7b67848e0fbda686798a', 'ana@example.com', '$argon2id$v=19$m=19456,t=2,p=1$KQ3o9jcI+kJiCbnRVtZIsQ$qOt+98wZK4Aeff+HF2TdbxHP0tlqwy4Rf4Vct/fVOlo', 'owner', '2026-12-29 16:52:35.646339+00:00'),
    ('mem_01a2c2b7cfa17cff834cbf06f0af618f', 'ten_01a2c2b7cfa177a2904c9b9659de5af3', 'cy@example.com', '$argon2id$v=19$m=19456,t=2,p=1$+mqkfjR6dqd8ln3mLXOQQw$cOnwTGKumcMX0k3eRAnbwiZ23G1RE0V7wLJoGJ/V7IQ', 'owner', '2026-12-29 16:52:35.873852+00:00'),
    ('mem_01a2c2b7d0e07f23b49c127a742700ca', 'ten_01a2c2b7cebd7b67848e0fbda686798a', 'bo@example.com', '$argon2id$v=19$m=19456,t=2,p=1$QtstGoWuk5UqyD+xmhkDBA$JLh8NMMahPAOYwBjpFzLESsR7J/fAbU8r3WNfaRAEmQ', 'viewer', '2026-12-29 16:52:36.192992+00:00');
INSERT INTO sign_ins (id, tenant_id, member_id, expires_at) VALUES
    ('sin_01a2c2b7cebe7666a08128d3ae758ca6', 'ten_01a2c2b7cebd7b67848e0fbda686798a', 'mem_01a2c2b7cebe752cb8587ceab6abb9c5', '2027-01-05 16:52:35+00:00'),
    ('sin_01a2c2b7cfa17d93a08713ab628f959c', 'ten_01a2c2b7cfa177a2904c9b9659de5af3', 'mem_01a2c2b7cfa17cff834cbf06f0af618f', '2027-01-05 16:52:35+00:00'),
    ('sin_01a2c2b7d0e171489ac47a86bf516654', 'ten_01a2c2b7cebd7b67848e0fbda686798a', 'mem_01a2c2b7d0e07f23b49c127a742700ca', '2027-01-05 16:52:36+00:00');
INSERT INTO tokens (id, tenant_id, name, access, secret_hash, hint, created_by, created_at, last_used_at) VALUES
    ('tok_01a2c2b7d0f57754a4652cb3d768ec17', 'ten_01a2c2b7cebd7b67848e0fbda686798a', 'ci', 'write', 'ad055e04bbedbbae6b3b973af37e3569c3cfdfc5c006ff3ecd1b6f0189354176', 'hgm_b7575a', 'ana@example.com', '2026-12-29 16:52:36.21348+00:00', NULL);
INSERT INTO invitations (id, tenant_id, email, role, secret_hash, created_by, created_at, expires_at) VALUES
    ('inv_01a2c2b7d0ee7728bc881501cec8c061', 'ten_01a2c2b7cebd7b67848e0fbda686798a', '', 'editor', 'c2afd1e0608f7866dc20fcf8409081277d5af41cd36c34a570293e545ea7b614', 'ana@example.com', '2026-12-29 16:52:36.206467+00:00', '2027-01-05 16:52:36.206467+00:00');
INSERT INTO password_resets (secret_hash, tenant_id, member_id, expires_at) VALUES
    ('65d88f70572eb358ebc9a6a2ff728841991286f1e3c3cdffa06d93f9ad0948d6', 'ten_01a2c2b7cebd7b67848e0fbda686798a', 'mem_01a2c2b7d0e07f23b49c127a742700ca', '2026-12-29 17:52:36.452134+00:00');
