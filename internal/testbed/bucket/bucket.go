// Package bucket has object storage for tests and benchmarks: a bucket on a server on loopback, behind a
// link that counts what passes, and can slow it down or spoil it.
package bucket

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// The keys that scripts/s3 accepts.
const (
	AccessKey = "TESTACCESSKEYID"
	SecretKey = "test-secret-access-key"
)

// RealServer is the variable with the URL of the server that scripts/s3 has started.
const RealServer = "BALLPARK_S3"

// Fake starts a server that keeps its objects in memory, and takes any keys.
func Fake() *httptest.Server { return httptest.NewServer(gofakes3.New(s3mem.New()).Server()) }

// Environment has the variables that send the AWS SDK to a server, and keep it from looking anywhere else.
func Environment(endpoint string) map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "",
		"AWS_ACCESS_KEY_ID": AccessKey, "AWS_SECRET_ACCESS_KEY": SecretKey, "AWS_SESSION_TOKEN": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_REGION": "us-east-1", "AWS_PROFILE": "", "AWS_CA_BUNDLE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	}
}

// A Bucket writes objects.
type Bucket struct {
	Name   string
	client *s3.Client
}

// Open makes a bucket on a server, unless it is there.
func Open(ctx context.Context, endpoint, name string) (*Bucket, error) {
	b := &Bucket{name, s3.New(s3.Options{
		BaseEndpoint: &endpoint, Region: "us-east-1", UsePathStyle: true, HTTPClient: http.DefaultClient,
		Credentials:                credentials.NewStaticCredentialsProvider(AccessKey, SecretKey, ""),
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
	})}
	_, err := b.client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &name})
	_, taken := errors.AsType[*types.BucketAlreadyExists](err)
	if _, own := errors.AsType[*types.BucketAlreadyOwnedByYou](err); taken || own {
		err = nil
	}
	return b, err
}

// URL is that of a key.
func (b *Bucket) URL(key string) string { return "s3://" + b.Name + "/" + key }

// Write makes an object of some text.
func (b *Bucket) Write(ctx context.Context, key, text string) error {
	_, err := b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.Name, Key: &key, Body: strings.NewReader(text)})
	return err
}

// Upload copies a file to a key, or the files of a folder to the keys below one.
func (b *Bucket) Upload(ctx context.Context, key, top string) error {
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		_, err = b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.Name, Key: new(key + strings.TrimPrefix(path, top)), Body: file})
		return errors.Join(err, file.Close())
	})
}

// Delete removes an object.
func (b *Bucket) Delete(ctx context.Context, key string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.Name, Key: &key})
	return err
}
